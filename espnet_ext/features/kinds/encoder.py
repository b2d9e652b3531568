"""The frozen layers of a pretrained speech encoder, as features."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from espnet_ext.data.audio import resample
from espnet_ext.data.quiet_cuts import quietest_cuts, split_audio
from espnet_ext.features.interface import Features
from espnet_ext.features.precision import mixed_precision

FROZEN_FILE, TUNED_FILE = "encoder.safetensors", "tuned_layers.safetensors"
NORM_EPS = 1e-5  # of the tuned layers' norms, unless their settings name another
_HOP, _WINDOW = 320, 400  # samples, in every encoder that we read
_MAX_PIECE_SECONDS = 15  # attention's cost grows with the square
MAX_PIECE_FRAMES = 50 * _MAX_PIECE_SECONDS


@dataclass(frozen=True)
class EncoderFeatures(Features):
    """Before it is called, `with_weights_in` must say where its weights are.

    Attributes:
        pretrained: the digest of the weights, so that no two models' features pass for the same.
        config: the model's, in Hugging Face's words.
        normalize: whether it expects samples of mean 0 and variance 1.
        tuned_layers: the settings of `TunedLayers`, if the next layers train with the recogniser.
    """

    pretrained: str
    config: dict[str, Any]
    normalize: bool
    frozen_layers: int
    size: int
    tuned_layers: dict[str, Any] | None = None

    is_spectrum: ClassVar[bool] = False
    is_encoded: ClassVar[bool] = True
    sample_rate: ClassVar[int] = 16000
    frames_per_second: ClassVar[float] = 50

    def __repr__(self) -> str:
        return f"{self.frozen_layers} layers of {self.config['model_type']} {self.pretrained[:8]}"

    @property
    def num_bins(self) -> int:
        return self.size

    def frontend_conf(self) -> dict[str, Any]:
        return {"pretrained": self.pretrained, "frozen_layers": self.frozen_layers}

    def layers_to_tune(self) -> dict[str, Any] | None:
        return self.tuned_layers

    def with_weights_in(self, folder: Path, device: str) -> Self:
        """They are read on first use, as training needs only the sizes."""
        vars(self).update(_folder=folder, _device=device)
        return self

    @torch.inference_mode()
    def __call__(self, samples: np.ndarray, pitch_factor: float = 1.0) -> np.ndarray:
        """`pitch_factor` plays the audio faster, and then repeats frames to restore the tempo."""
        samples = resample(samples, self.sample_rate * pitch_factor, self.sample_rate)
        count = len(samples) // _HOP
        if len(samples) < _WINDOW:
            return np.zeros((0, self.size), np.float32)
        pieces = []
        for piece in split_audio(samples, self.sample_rate, _MAX_PIECE_SECONDS):
            frames = len(piece) // _HOP
            audio = torch.tensor(piece[: frames * _HOP], dtype=torch.float32)
            pieces.append(self._encode(functional.pad(audio, (0, _WINDOW - _HOP)))[:frames])
        times = torch.arange(round(count * pitch_factor)) / pitch_factor
        return torch.cat(pieces)[times.long().clamp(max=count - 1)].numpy()

    @staticmethod
    def pieces(frames: Tensor, longest: int) -> list[Tensor]:
        """These frames have no loudness, but they change least in a pause."""
        change = frames.diff(dim=0, prepend=frames[:1]).norm(dim=1)
        return list(frames.tensor_split(quietest_cuts(change.numpy(force=True), longest)))

    @cached_property
    def _encode(self) -> Callable[[Tensor], Tensor]:
        return self._loaded(FROZEN_FILE, self.config, self.frozen_layers, self.normalize)

    def _loaded(
        self, file: str, config: dict[str, Any], frozen_layers: int, normalize: bool
    ) -> Callable[[Tensor], Tensor]:
        from espnet_ext.features import hub_models  # takes seconds

        device = vars(self)["_device"]
        with torch.device("meta"):
            layers = hub_models.LowerLayers(config, frozen_layers, normalize)
        hub_models.for_inference(layers, vars(self)["_folder"] / file, device)

        def encode(samples: Tensor) -> Tensor:
            with mixed_precision(device):
                return layers(samples).float().cpu()

        return encode


def evened_out(frames: Tensor) -> Tensor:
    """Whisper makes a few frames 25 times the size of the rest, which would swamp a batch norm."""
    return functional.layer_norm(frames, frames.shape[-1:])
