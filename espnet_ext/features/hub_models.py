"""Models in Hugging Face's format. Only their weights are read, and none of their code."""

from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional
from transformers.models.whisper.modeling_whisper import WhisperEncoder

from espnet_ext.config import require
from espnet_ext.corpora.hub_download import adapter_file
from espnet_ext.errors import InputError, examples, unknown_name
from espnet_ext.features.precision import fastest_dtype

SAMPLE_RATE = 16000
KINDS = ("whisper", "wav2vec2", "hubert", "data2vec-audio", "wavlm")


def read_pretrained(
    loader: Any, folder: Path, what: str = "pretrained speech model", **options: Any
) -> Any:
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    try:
        return loader.from_pretrained(
            folder, local_files_only=True, trust_remote_code=False, **options
        )
    except (OSError, ValueError) as error:
        raise InputError(f"{folder} is not a {what}: {error}") from None


def read_whisper(folder: Path, dtype: torch.dtype) -> tuple[Any, Any]:
    """The model and its processor."""
    kind = read_pretrained(transformers.AutoConfig, folder).model_type
    require(kind == "whisper", f"{folder} is {kind}, not Whisper")
    model = read_pretrained(
        transformers.WhisperForConditionalGeneration,
        folder,
        dtype=dtype,
        attn_implementation="sdpa",
    )
    return model, read_pretrained(transformers.WhisperProcessor, folder)


def whisper_config(model: Any) -> dict[str, Any]:
    """Its sizes, and for each of its languages the tokens that ask the decoder to transcribe."""
    settings = model.generation_config
    start, no_times = settings.decoder_start_token_id, settings.no_timestamps_token_id
    prompts = {
        code: [start, token, settings.task_to_id["transcribe"], no_times]
        for code, token in whisper_languages(settings, None, "").items()
    }
    sizes = {key: value for key, value in model.config.to_dict().items() if type(value) is int}
    return sizes | {"prompts": prompts or {"en": [start, no_times]}}


def read_wav2vec2(
    folder: Path, config: dict[str, Any] | None, changes: dict[str, Any]
) -> tuple[Any, dict[str, Any]]:
    """A model of that family, and a config from which it can be built again without weights."""
    if config:
        known_kind(config.get("model_type"))
        return transformers.AutoModel.from_config(hub_config(config)), config
    model, normalize = read_encoder(folder, **changes)
    is_whisper = model.config.model_type == "whisper"
    require(not is_whisper, f"{folder} is a Whisper, so use the encoder hf_whisper")
    return model.train(), settings_of(model) | {"do_normalize": normalize}


def read_encoder(folder: Path, **options: Any) -> tuple[Any, bool]:
    """A model of any of the KINDS in float32, and whether it wants its samples normalised."""
    known_kind(read_pretrained(transformers.AutoConfig, folder).model_type)
    extractor = read_pretrained(transformers.AutoFeatureExtractor, folder)
    require(extractor.sampling_rate == SAMPLE_RATE, f"{folder} is not for {SAMPLE_RATE} Hz")
    model, loading = read_pretrained(
        transformers.AutoModel, folder, dtype=torch.float32, output_loading_info=True, **options
    )
    lacking = sorted(name for name in loading["missing_keys"] if name != "masked_spec_embed")
    require(not lacking, f"{folder} lacks the weights {examples(lacking)}")
    return model, getattr(extractor, "do_normalize", False)


def settings_of(model: Any) -> dict[str, Any]:
    return {key: value for key, value in model.config.to_dict().items() if not key.startswith("_")}


def has_adapters(config: Any) -> bool:
    """Whether each layer ends in an adapter to one language, as in MMS's recognisers."""
    return bool(getattr(config, "adapter_attn_dim", None))


def load_adapters(model: Any, folder: Path, language: str) -> None:
    """transformers' own `load_adapter` works only on a model with its CTC output layer."""
    try:
        file = folder / adapter_file([each.name for each in folder.iterdir()], language)
    except InputError as error:
        raise InputError(f"{folder}: {error}") from None
    names = [name for name in model.state_dict() if ".adapter_layer." in name]
    try:
        stored = transformers.modeling_utils.load_state_dict(str(file), weights_only=True)
        weights = {name: stored[f"{model.base_model_prefix}.{name}"] for name in names}
        model.load_state_dict(weights, strict=False)
    except Exception as error:  # the readers of the two formats share no exception class
        raise InputError(f"{file} is damaged, or is another model's: {error}") from None


def whisper_languages(generation: Any, wanted: str | None, option: str) -> dict[str, int]:
    """Each language's token, if `wanted` is among them. A model of English alone has none."""
    tokens = {name[2:-2]: n for name, n in getattr(generation, "lang_to_id", {}).items()}
    if wanted and wanted not in (known := tokens or ["en"]):
        raise InputError(unknown_name(f"language for {option}", wanted, known))
    return tokens


def hub_config(settings: dict[str, Any]) -> Any:
    # A config could name a kernel on the hub as its "implementation", which would be run.
    plain = {key: value for key, value in settings.items() if "implementation" not in key}
    return transformers.AutoConfig.for_model(**plain)


def known_kind(kind: Any) -> str:
    if kind not in KINDS:
        raise InputError(unknown_name("kind of speech encoder", kind, KINDS))
    return kind


def for_inference(network: Any, weights: Path, device: str) -> Any:
    """Fill a network that was built on the meta device. Run it under `mixed_precision`."""
    try:
        network.load_state_dict(load_file(weights), assign=True)
    except (OSError, RuntimeError, SafetensorError) as error:
        raise InputError(f"{weights} is missing or damaged: {error}") from None
    for module in network.modules():  # autocast would convert them again for each utterance
        if isinstance(module, nn.Linear):
            module.to(fastest_dtype(device))
        elif not any(module.children()):
            module.float()
    return network.to(device).eval()


class LowerLayers(nn.Module):
    """The front of an encoder and its first `count` Transformer layers."""

    def __init__(self, config: dict[str, Any], count: int, normalize: bool) -> None:
        super().__init__()
        kind = known_kind(config.get("model_type"))
        self._is_whisper, self._normalize = kind == "whisper", normalize
        depth: dict[str, Any] = {
            "encoder_layers" if self._is_whisper else "num_hidden_layers": count
        }
        settings = hub_config(config | depth)
        self.model: Any
        if self._is_whisper:
            self.model = WhisperEncoder._from_config(settings)
            self.model.layer_norm = nn.Identity()
            self._log_mels = transformers.WhisperFeatureExtractor(settings.num_mel_bins)
        else:
            self.model = transformers.AutoModel.from_config(settings)
            self.model.adapter = None
            if getattr(settings, "do_stable_layer_norm", False):
                self.model.encoder.layer_norm = nn.Identity()  # it follows the last layer

    def forward(self, samples: Tensor) -> Tensor:
        """(N,) samples of at most 30 s -> (T, D), with a frame every 20 ms."""
        if self._is_whisper:
            return self._without_padding(samples)
        if self._normalize:
            samples = functional.layer_norm(samples, samples.shape, eps=1e-7)
        return self.model(samples[None].to(self.model.device)).last_hidden_state[0]

    def _without_padding(self, samples: Tensor) -> Tensor:
        """Whisper's own forward pass insists on 30 s: ten times the work for a sentence."""
        model = self.model
        with torch.autocast("cpu", enabled=False):
            mels = self._log_mels(
                samples.numpy(), sampling_rate=SAMPLE_RATE, padding="longest", return_tensors="pt"
            ).input_features.to(model.device)
        frames = functional.gelu(model.conv2(functional.gelu(model.conv1(mels)))).mT
        frames = frames + model.embed_positions.weight[: frames.shape[1]]
        for layer in model.layers:
            frames = layer(frames, None)
        return frames[0]
