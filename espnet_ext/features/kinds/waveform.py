"""The samples themselves, for an encoder of the wav2vec 2.0 family that is fine-tuned."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from torch import Tensor

from espnet_ext.data.audio import resample
from espnet_ext.data.quiet_cuts import quietest_cuts
from espnet_ext.features.interface import Features


@dataclass(frozen=True)
class WaveformFeatures(Features):
    """A frame is 20 ms of samples, so that lengths, batches and masks count as for other kinds."""

    is_spectrum: ClassVar[bool] = False
    sample_rate: ClassVar[int] = 16000
    frames_per_second: ClassVar[float] = 50
    size: ClassVar[int] = 320
    num_bins: ClassVar[int] = 320

    def __call__(self, samples: np.ndarray, pitch_factor: float = 1.0) -> np.ndarray:
        """`pitch_factor` plays the audio faster, and then repeats frames to restore the tempo."""
        samples = resample(samples, self.sample_rate * pitch_factor, self.sample_rate)
        count = len(samples) // self.size
        frames = samples[: count * self.size].astype(np.float32).reshape(count, self.size)
        return frames[(np.arange(int(count * pitch_factor)) / pitch_factor).astype(int)]

    def pieces(self, frames: Tensor, longest: int) -> list[Tensor]:
        return list(
            frames.tensor_split(quietest_cuts(frames.abs().mean(1).numpy(force=True), longest))
        )
