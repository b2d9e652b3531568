"""The features of the boundary model: cepstra of a short window, every 10 ms."""

from functools import cache

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from espnet_ext.features.kinds.fbank import mel

FRAME_SECONDS = 0.01
_WINDOW_SECONDS, _PREEMPHASIS = 0.025, 0.97
_BANDS, _CEPSTRA, _LOWEST_HZ = 24, 13, 50
SIZE = 3 * _CEPSTRA
# As shares of the power of the loud frames: what is added to every frame, so that all quiet sounds
# alike, and what counts as speech.
_FLOOR, _SPEECH = 1e-4, 10**-2.5


def cepstra(samples: np.ndarray, rate: int) -> np.ndarray:
    """(N,) -> (T, SIZE), with both differences.

    The speech has a mean of 0 and a variance of 1, however much silence surrounds it.
    A frame's window is centred on its end. Centred on its middle, boundaries come out 5 ms late.
    """
    hop, width = round(FRAME_SECONDS * rate), round(_WINDOW_SECONDS * rate)
    if len(samples) < width:
        return np.zeros((0, SIZE), np.float32)
    emphasised = np.append(np.float32(0), samples[1:] - _PREEMPHASIS * samples[:-1])
    frames = sliding_window_view(np.pad(emphasised, (width // 2 - hop, width // 2)), width)[::hop]
    fft_size = 1 << (width - 1).bit_length()
    spectra = scipy.fft.rfft(frames * np.hanning(width).astype(np.float32), fft_size)
    bands = np.square(np.abs(spectra)) @ _filters(rate, fft_size)
    power = bands.sum(1)
    loud = np.percentile(power, 95) + np.float32(1e-12)
    static = scipy.fft.dct(np.log(bands + _FLOOR * loud / _BANDS), norm="ortho")[:, :_CEPSTRA]
    is_speech = power >= min(_SPEECH * loud, power.max())
    slopes = _slopes(static)
    features = np.hstack([static - static[is_speech].mean(0), slopes, _slopes(slopes)])
    return (features / (features[is_speech].std(0) + 1e-3)).astype(np.float32)


@cache
def _filters(rate: int, fft_size: int) -> np.ndarray:
    edges = np.linspace(mel(_LOWEST_HZ), mel(rate / 2), _BANDS + 2)
    distance = np.abs(mel(np.fft.rfftfreq(fft_size, 1 / rate))[:, None] - edges[1:-1])
    return np.maximum(1 - distance / (edges[1] - edges[0]), 0).astype(np.float32)


def _slopes(frames: np.ndarray) -> np.ndarray:
    padded = np.pad(frames, ((2, 2), (0, 0)), "edge")
    return padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])
