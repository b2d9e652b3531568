"""Speech models in Hugging Face's format. Only their weights are read, and none of their code."""

from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional
from transformers.models.whisper.modeling_whisper import WhisperEncoder

from espnet_ext.errors import InputError, unknown_name

SAMPLE_RATE = 16000
KINDS = ("whisper", "wav2vec2", "hubert", "data2vec-audio", "wavlm")


def read_pretrained(loader: Any, folder: Path, **options: Any) -> Any:
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    try:
        return loader.from_pretrained(
            folder, local_files_only=True, trust_remote_code=False, **options
        )
    except (OSError, ValueError) as error:
        raise InputError(f"{folder} is no pretrained speech model: {error}") from None


def known_kind(kind: Any) -> str:
    if kind not in KINDS:
        raise InputError(unknown_name("kind of speech encoder", kind, KINDS))
    return kind


def fastest_dtype(device: str) -> torch.dtype:
    """bfloat16 where the hardware multiplies it. Elsewhere it is emulated, and slower."""
    if device == "cpu":
        is_native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    else:
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if is_native else torch.float32


class LowerLayers(nn.Module):
    """The front of an encoder and its first `count` Transformer layers."""

    def __init__(self, config: dict[str, Any], count: int, normalize: bool) -> None:
        super().__init__()
        kind = known_kind(config.get("model_type"))
        self._is_whisper, self._normalize = kind == "whisper", normalize
        depth: dict[str, Any] = {
            "encoder_layers" if self._is_whisper else "num_hidden_layers": count
        }
        # A config could name a kernel on the hub as its "implementation", which would be run.
        plain = {key: value for key, value in config.items() if "implementation" not in key}
        settings = transformers.AutoConfig.for_model(**plain | depth)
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
