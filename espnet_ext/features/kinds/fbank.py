"""Kaldi's log-mel filterbanks, and spectral subband centroids from the same spectrum."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.fft

from espnet_ext.config import require
from espnet_ext.data.audio import resample
from espnet_ext.features.blas import on_one_blas_thread
from espnet_ext.features.interface import Features

_FRAME_SHIFT_SECONDS = 0.01
_FRAME_SECONDS = 0.025
_PREEMPHASIS = 0.97
_LOWEST_HZ = 20.0
_INT16_SCALE = 32768.0
_ENERGY_FLOOR = 1.0  # below 16-bit rounding noise; it stands in for Kaldi's dither
_SPEECH_DECIBELS, _DEAD_DECIBELS = 15.0, 60.0  # below the typical level of the speech
_FRAMES_PER_BLOCK = 256  # stays in the cache, and bounds the memory


def mel(hertz: np.ndarray | float) -> np.ndarray:
    return 1127.0 * np.log1p(np.asarray(hertz) / 700.0)


def subband_centroids(power: np.ndarray, filters: np.ndarray, hertz: np.ndarray) -> np.ndarray:
    """(T, F) power, (F, M) filters and (F,) frequencies -> (T, M) mean frequency in each band."""
    power = power + np.float32(_ENERGY_FLOOR * 1e-3)  # silence gives the middle of the band
    return (power @ (filters * hertz[:, None])) / (power @ filters)


def _normalise(features: np.ndarray, num_bins: int) -> None:
    """Subtract the mean filterbank of the speech, however much silence surrounds it. In place."""
    filterbanks = features[:, :num_bins]
    amplitude = np.sqrt(np.exp(filterbanks).sum(1), dtype=np.float64)
    decibels = 20 * np.log10(amplitude)
    below_speech = np.average(decibels, weights=amplitude) - decibels
    # Editors and noise gates leave a silence that no microphone gives, and no training set has.
    is_dead = (below_speech > _DEAD_DECIBELS) | (filterbanks.max(1) <= np.log(_ENERGY_FLOOR))
    if is_dead.any() and not is_dead.all():
        alive = features[~is_dead]
        features[is_dead] = alive[np.argsort(decibels[~is_dead])[: len(alive) // 10 + 1]].mean(0)
    filterbanks -= filterbanks[below_speech < _SPEECH_DECIBELS].mean(0, dtype=np.float64)


@dataclass(frozen=True)
class FbankFeatures(Features):
    """Turns (N,) samples in [-1, 1] into (T, num_bins), or (T, 2 * num_bins) with centroids.

    Attributes:
        centroids: append each band's centroid, as its offset from the band's middle in band widths.
        subtract_mean: remove the mean filterbank of the speech, and with it gain and channel.
    """

    sample_rate: int = 16000
    num_bins: int = 40
    centroids: bool = False
    subtract_mean: bool = True

    def __post_init__(self) -> None:
        require(self.sample_rate >= 4000, "sample_rate must be at least 4000 (Hz)")
        require(self.num_bins >= 3, "num_bins must be at least 3")
        require(bool(self.filters.any(0).all()), "num_bins is too large for this sample_rate")

    @property
    def frames_per_second(self) -> float:
        return 1 / _FRAME_SHIFT_SECONDS

    @property
    def size(self) -> int:
        return self.num_bins * (2 if self.centroids else 1)

    @cached_property
    def window(self) -> np.ndarray:
        length = int(self.sample_rate * _FRAME_SECONDS)
        return (np.hanning(length) ** 0.85 * _INT16_SCALE).astype(np.float32)

    @cached_property
    def hertz(self) -> np.ndarray:
        fft_size = 1 << (len(self.window) - 1).bit_length()
        return np.fft.rfftfreq(fft_size, 1 / self.sample_rate).astype(np.float32)

    @cached_property
    def filters(self) -> np.ndarray:
        """(F, num_bins) triangles, evenly spaced in mel."""
        edges = np.linspace(mel(_LOWEST_HZ), mel(self.sample_rate / 2), self.num_bins + 2)
        distance = np.abs(mel(self.hertz)[:, None] - edges[1:-1]) / (edges[1] - edges[0])
        return np.maximum(1 - distance, 0).astype(np.float32)

    @on_one_blas_thread
    def __call__(self, samples: np.ndarray, pitch_factor: float = 1.0) -> np.ndarray:
        """For a higher pitch, the audio is played faster and the frames are closer together."""
        samples = resample(samples, self.sample_rate * pitch_factor, self.sample_rate)
        if len(samples) < len(self.window):
            return np.zeros((0, self.size), np.float32)
        shift = round(self.sample_rate * _FRAME_SHIFT_SECONDS / pitch_factor)
        samples = samples.astype(np.float32, copy=False)
        frames = np.lib.stride_tricks.sliding_window_view(samples, len(self.window))[::shift]
        features = np.empty((len(frames), self.size), np.float32)
        for start in range(0, len(frames), _FRAMES_PER_BLOCK):
            block = slice(start, start + _FRAMES_PER_BLOCK)
            power = self._power(frames[block])
            features[block, : self.num_bins] = np.log(
                np.maximum(power @ self.filters, _ENERGY_FLOOR)
            )
            if self.centroids:
                features[block, self.num_bins :] = self._centroid_offsets(power)
        if self.subtract_mean:
            _normalise(features, self.num_bins)
        return features

    def _power(self, frames: np.ndarray) -> np.ndarray:
        padded = np.zeros((len(frames), 2 * (len(self.hertz) - 1)), np.float32)
        signal = padded[:, : len(self.window)]
        # The window is 0 at the first sample, so that one needs no pre-emphasis.
        np.multiply(frames[:, :-1], -_PREEMPHASIS, out=signal[:, 1:])
        signal += frames
        signal -= (1 - _PREEMPHASIS) * frames.mean(1, keepdims=True)
        signal *= self.window
        magnitude = np.abs(scipy.fft.rfft(padded, overwrite_x=True))
        return np.square(magnitude, out=magnitude)

    def _centroid_offsets(self, power: np.ndarray) -> np.ndarray:
        area = self.filters.sum(0)
        middle = self.hertz @ self.filters / area
        return (subband_centroids(power, self.filters, self.hertz) - middle) / (
            area * self.hertz[1]
        )
