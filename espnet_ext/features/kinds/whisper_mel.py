"""The log-mel spectrum that Whisper reads, without its padding to 30 s."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch

from espnet_ext.data.audio import resample
from espnet_ext.features.interface import Features
from espnet_ext.features.mel_spectrum import log_mel_spectrum, mel_filters

# A feature is a quarter of the power's decimal logarithm, plus 1.
SILENCE = -1.5
DYNAMIC_RANGE = 2.0  # 80 dB below an utterance's loudest
_WINDOW, _HOP = 400, 160


@dataclass(frozen=True)
class WhisperMelFeatures(Features):
    """Whisper large-v3 and its turbo have 128 bins."""

    num_bins: int = 80

    sample_rate: ClassVar[int] = 16000
    frames_per_second: ClassVar[float] = 100

    @property
    def size(self) -> int:
        return self.num_bins

    def __call__(self, samples: np.ndarray, pitch_factor: float = 1.0) -> np.ndarray:
        samples = resample(samples, self.sample_rate * pitch_factor, self.sample_rate)
        if len(samples) < _WINDOW:
            return np.zeros((0, self.num_bins), np.float32)
        filters = mel_filters(self.sample_rate, _WINDOW, self.num_bins)
        logs = log_mel_spectrum(samples, filters, _WINDOW, round(_HOP / pitch_factor))[:-1]
        features = logs / (4 * np.log(10)) + 1
        return torch.maximum(features, features.max() - DYNAMIC_RANGE).numpy()
