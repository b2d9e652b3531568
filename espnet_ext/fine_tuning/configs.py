"""The features and the training config that suit a pretrained model and a language."""

from collections import Counter
from pathlib import Path
from typing import Any

import transformers

from espnet_ext.config import based_on, read_yaml, require
from espnet_ext.data.manifests import cut_audio, read_cuts
from espnet_ext.data.tables import read_table, sample_keys
from espnet_ext.errors import InputError, unknown_name
from espnet_ext.features.hub_models import SAMPLE_RATE, known_kind, read_pretrained
from espnet_ext.features.interface import Features
from espnet_ext.features.kinds.waveform import WaveformFeatures
from espnet_ext.features.kinds.whisper_mel import WhisperMelFeatures
from espnet_ext.progress import note
from espnet_ext.scoring.error_rates import Score, error_rate
from espnet_ext.text.cleaner import Cleaner
from espnet_ext.whisper_baseline import Whisper, as_transcript

_CASES = ("wav2vec2", "lora", "known_language", "new_language")
_PROBED_UTTERANCES = 12
_NEW_LANGUAGE_CER = 35  # in percent; children's accented English has about 20


def for_model(
    model: Path, config: Path, cases: Path, lora: bool
) -> tuple[Features, dict[str, Any]]:
    """`config` is for Whisper, trained whole. `cases` holds what is laid over it otherwise."""
    settings, sizes = read_yaml(config), read_pretrained(transformers.AutoConfig, model)
    is_whisper = known_kind(sizes.model_type) == "whisper"
    if not is_whisper:
        settings = based_on(settings, _case(cases, "wav2vec2"))
    if lora:
        overlay = _case(cases, "lora")
        if not is_whisper:  # whose decoder is new
            overlay.pop("decoder_conf", None)
        settings = based_on(settings, overlay)
    return WhisperMelFeatures(sizes.num_mel_bins) if is_whisper else WaveformFeatures(), settings


def for_language(
    model: Path,
    config: Path,
    cases: Path,
    train: Path,
    cleaner: Cleaner,
    language: str,
    device: str,
) -> dict[str, Any]:
    """Whisper transcribes a few utterances of `train`. That shows how much it has to learn."""
    settings = read_yaml(config)
    if settings.get("decoder") != "hf_whisper":
        return settings
    language, cer = _probe(Whisper(model, language, device, may_guess=True), train, cleaner)
    is_new = cer > _NEW_LANGUAGE_CER
    how = "as for a new language" if is_new else "gently, to keep what it knows"
    note(f"asked for '{language}', Whisper has a CER of about {cer:.0f}%, so it is trained {how}")
    settings = based_on(settings, _case(cases, "new_language" if is_new else "known_language"))
    return settings | {"decoder_conf": {"language": language, **settings.get("decoder_conf", {})}}


def _probe(whisper: Whisper, train: Path, cleaner: Cleaner) -> tuple[str, float]:
    """The language that it hears most often, and its CER."""
    transcripts = read_table(train / "text")
    keys = set(sample_keys(transcripts, _PROBED_UTTERANCES))
    cuts = [cut for cut in read_cuts(train / "cuts.jsonl.gz") if cut.id in keys]
    heard = whisper([cut_audio(cut, SAMPLE_RATE) for cut in cuts])
    references = [transcripts[cut.id] for cut in cuts]
    # Cut short, so that one loop of repeats cannot outweigh all other utterances.
    texts = [
        as_transcript(own.prose, own.language, cleaner, reference)[: 2 * len(reference)]
        for own, reference in zip(heard, references, strict=True)
    ]
    words = ([text.split() for text in side] for side in (references, texts))
    score = Score.of_words([cut.id for cut in cuts], *words)
    ((language, _),) = Counter(own.language for own in heard).most_common(1)
    return language, error_rate(score.characters) or 0.0


def _case(cases: Path, name: str) -> dict[str, Any]:
    overlays = read_yaml(cases)
    for key, overlay in overlays.items():
        if key not in _CASES:
            raise InputError(f"{cases}: {unknown_name('key', key, _CASES)}")
        require(isinstance(overlay, dict), f"{cases}: {key} must hold `key: value` lines")
    return overlays.get(name, {})
