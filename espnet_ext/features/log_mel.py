"""The features of the attention models: ESPnet's default front end, less each utterance's mean."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from espnet2.asr.frontend.default import DefaultFrontend

from espnet_ext.config import build, require
from espnet_ext.files import read_json

_DIGITAL_SILENCE = 2.0**-15
_LONGEST_SILENCE_SECONDS = 0.2


@dataclass(frozen=True)
class LogMelFeatures:
    """Turns (N,) samples in [-1, 1] into (T, num_bins)."""

    sample_rate: int = 16000
    num_bins: int = 80
    window_ms: float = 50
    shift_ms: float = 12.5

    def __post_init__(self) -> None:
        require(self.sample_rate >= 4000, "sample_rate is in Hz, and at least 4000")
        require(1 <= self.shift_ms <= self.window_ms <= 100, "need shift_ms <= window_ms <= 100")
        most = self.frontend_conf()["n_fft"] // 4
        require(3 <= self.num_bins <= most, f"num_bins must be from 3 to {most} for this window")

    @classmethod
    def load(cls, directory: Path) -> "LogMelFeatures":
        """Those of a dump or a trained model."""
        return build(cls, read_json(directory / "features.json"), directory / "features.json")

    @property
    def frames_per_second(self) -> float:
        return 1000 / self.shift_ms

    def frontend_conf(self) -> dict[str, Any]:
        """The same in the words of an ESPnet config."""
        window = round(self.sample_rate * self.window_ms / 1000)
        return {
            "fs": self.sample_rate,
            "n_fft": 1 << (window - 1).bit_length(),
            "win_length": window,
            "hop_length": round(self.sample_rate * self.shift_ms / 1000),
            "n_mels": self.num_bins,
        }

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        samples = _without_digital_silence(samples, _LONGEST_SILENCE_SECONDS * self.sample_rate)
        if len(samples) < self.frontend.stft.n_fft:
            return np.zeros((0, self.num_bins), np.float32)
        audio = torch.tensor(samples, dtype=torch.float32)[None]
        features = self.frontend(audio, torch.tensor([len(samples)]))[0][0]
        return (features - features.mean(0)).numpy()

    @cached_property
    def frontend(self) -> DefaultFrontend:
        return DefaultFrontend(**self.frontend_conf(), frontend_conf=None).eval()


def _without_digital_silence(samples: np.ndarray, longest: float) -> np.ndarray:
    """Editors and noise gates leave zeros, whose logarithm would swamp the utterance's mean."""
    sounding = np.flatnonzero(np.abs(samples) >= _DIGITAL_SILENCE)
    edges = np.concatenate([[-1], sounding, [len(samples)]])
    kept = np.ones(len(samples), bool)
    for gap in np.flatnonzero(np.diff(edges) > longest):
        kept[edges[gap] + 1 : edges[gap + 1]] = False
    return samples[kept]
