"""The features of the attention models: ESPnet's default front end, less each utterance's mean."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from espnet_ext.config import require
from espnet_ext.data.audio import resample
from espnet_ext.data.quiet_cuts import quietest_cuts
from espnet_ext.features.interface import Clock, Features
from espnet_ext.features.mel_spectrum import log_mel_spectrum, mel_filters

_DIGITAL_SILENCE = 2.0**-15
_LONGEST_SILENCE_SECONDS = 0.2


@dataclass(frozen=True)
class LogMelFeatures(Features):
    """Turns (N,) samples in [-1, 1] into (T, num_bins)."""

    sample_rate: int = 16000
    num_bins: int = 80
    window_ms: float = 50
    shift_ms: float = 12.5

    def __post_init__(self) -> None:
        require(self.sample_rate >= 4000, "sample_rate must be at least 4000 (Hz)")
        require(1 <= self.shift_ms <= self.window_ms <= 100, "need shift_ms <= window_ms <= 100")
        most = self.frontend_conf()["n_fft"] // 4
        require(3 <= self.num_bins <= most, f"num_bins must be from 3 to {most} for this window")

    @property
    def size(self) -> int:
        return self.num_bins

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

    def stock_frontend_weights(self) -> dict[str, torch.Tensor]:
        return {"frontend.logmel.melmat": self.filters}

    def __call__(self, samples: np.ndarray, pitch_factor: float = 1.0) -> np.ndarray:
        """For a higher pitch, the audio is played faster and the frames are closer together."""
        samples = resample(samples, self.sample_rate * pitch_factor, self.sample_rate)
        samples = np.concatenate([samples[start:end] for start, end in self._sounding(samples)])
        conf = self.frontend_conf()
        if len(samples) < conf["n_fft"]:
            return np.zeros((0, self.num_bins), np.float32)
        hop = round(conf["hop_length"] / pitch_factor)
        features = log_mel_spectrum(samples, self.filters, conf["win_length"], hop)
        return (features - features.mean(0)).numpy()

    def pieces(self, frames: torch.Tensor, longest: int) -> list[torch.Tensor]:
        """Of at most `longest` frames, each with a mean of 0 as an utterance has."""
        cuts = quietest_cuts(frames.mean(1).numpy(force=True), longest)
        return [piece - piece.mean(0) for piece in frames.tensor_split(cuts)] if cuts else [frames]

    def clock(self, samples: np.ndarray) -> Clock:
        starts, ends = self._sounding(samples).T
        reached = np.cumsum(ends - starts)

        def seconds(frame: float, side: Any) -> float:
            place = min(frame * self.frontend_conf()["hop_length"], reached[-1])
            stretch = min(np.searchsorted(reached, place, side), len(reached) - 1)
            return float(ends[stretch] - reached[stretch] + place) / self.sample_rate

        return seconds

    def _sounding(self, samples: np.ndarray) -> np.ndarray:
        """(K, 2) starts and ends. Noise gates leave zeros, whose logarithm would swamp the mean."""
        is_silent = (samples < _DIGITAL_SILENCE) & (samples > -_DIGITAL_SILENCE)
        runs = np.flatnonzero(np.diff(is_silent, prepend=False, append=False)).reshape(-1, 2)
        gaps = runs[runs[:, 1] - runs[:, 0] >= _LONGEST_SILENCE_SECONDS * self.sample_rate]
        return np.concatenate([[0], gaps.ravel(), [len(samples)]]).reshape(-1, 2)

    @property
    def filters(self) -> torch.Tensor:
        return mel_filters(self.sample_rate, self.frontend_conf()["n_fft"], self.num_bins)
