"""Stage 0: downloads, and the checks that must pass before any other job starts."""

import importlib
from collections.abc import Sequence

from espnet_ext.config import load, require
from espnet_ext.runner.step_function import Config, EspnetOption, Input, Output, step, version


@step
def download(provider: str, output: Output) -> None:
    """Fetch a corpus."""
    output.mkdir(parents=True, exist_ok=True)
    importlib.import_module(f"espnet_ext.corpora.{provider}").download(output)


@step
def download_model(name: str, output: Output, *, language: str = "") -> None:
    """Fetch a pretrained model. LANGUAGE chooses among the adapters of MMS."""
    from espnet_ext.corpora.hub_download import fetch_model

    fetch_model(name, output, language or None)


@version(2)
@step
def extract_encoder(
    model: Input,
    output: Output,
    *,
    layers: int | None = None,
    tuned_layers: int = 0,
    second: Input | None = None,
    second_layers: int | None = None,
    language: str = "",
) -> None:
    """Copy the encoder layers that a run uses out of a pretrained speech model."""
    from espnet_ext.features import encoder_extraction

    other = (second, second_layers) if second else None
    encoder_extraction.extract_encoder(model, layers, tuned_layers, output, other, language or None)


@step
def extract_decoder(model: Input, language: str, output: Output) -> None:
    """Copy Whisper's decoder out of its model, for rescoring."""
    from espnet_ext.nets import whisper_rescorer

    whisper_rescorer.extract_decoder(model, language, output)


@step
def check_gpu() -> None:
    """Check that torch can compute on this machine's GPU."""
    from espnet_ext.gpu_check import require_usable_gpu

    require_usable_gpu()


@step
def check_whisper(model: Input, language: str) -> None:
    """Check that a Whisper model knows a language."""
    from transformers import GenerationConfig

    from espnet_ext.features.hub_models import read_pretrained, whisper_languages

    whisper_languages(read_pretrained(GenerationConfig, model), language, "--whisper-language")


@step
def check_lfmmi(
    *espnet_options: EspnetOption,
    features: Config,
    train: Config,
    overlay: Sequence[Config],
    lang: Config,
    lm: Config,
    ivector: Config,
    decode: Config,
    engine: str,
) -> None:
    """Check the configs and the engine. Each overlay is laid over the training config."""
    from espnet_ext.data.word_lm import WordLmConfig
    from espnet_ext.features.ivector_training import IvectorConfig
    from espnet_ext.features.registry import read_features
    from espnet_ext.lfmmi.decode import DecodeConfig
    from espnet_ext.lfmmi.lang import LangConfig
    from espnet_ext.lfmmi.self_test import check_engine
    from espnet_ext.tasks.named import task_named

    extractor = read_features(features, default_kind="fbank")
    load(LangConfig, lang)
    load(WordLmConfig, lm)
    load(IvectorConfig, ivector)
    load(DecodeConfig, decode)
    check_engine(engine, "cpu")
    for configs in ([train], *([train, each] for each in overlay)):
        task_named("lfmmi").check_configs(configs, espnet_options, extractor)


@step
def check_attention(
    *espnet_options: EspnetOption,
    features: Config,
    tokens: Config,
    decode: Config,
    train: Config,
    overlay: Sequence[tuple[str, Config]],
    other_task: Sequence[tuple[str, Config]] = (),
    labels: Config | None = None,
    label_change: Sequence[tuple[str, str]] = (),
    has_word_lm: bool = False,
) -> None:
    """Check the configs of a recipe for attention models.

    An overlay is a task and a config that is laid over the training config. The config of any other
    task, such as the TTS, stands alone.
    """
    from espnet_ext.attention.decode import AttentionDecodeConfig
    from espnet_ext.features.registry import read_features
    from espnet_ext.st_transfer.config import read_label_config
    from espnet_ext.tasks.named import task_named
    from espnet_ext.text.tokens import TokenConfig

    extractor = read_features(features, default_kind="log_mel")
    load(TokenConfig, tokens)
    load(AttentionDecodeConfig, decode)
    if labels:
        for changes in ([], *([each] for each in label_change)):
            read_label_config(labels, changes)
    task_named(overlay[0][0]).check_configs([train], espnet_options, extractor)
    for task, config in overlay:
        args = task_named(task).check_configs([train, config], espnet_options, extractor)
        search = getattr(args, "fixmatch_conf", {}).get("search", {})
        require(
            has_word_lm or not search.get("lm_weight"),
            "fixmatch_conf: search has an lm_weight, but there is no LM; add --word-lm true",
        )
    for task, config in other_task:
        task_named(task).check_configs([config], (), extractor)
