"""The log-mel spectrum as librosa defines it, which ESPnet and Whisper both follow."""

from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torchaudio.functional import melscale_fbanks

_BLOCK_FRAMES = 4000  # bounds the memory


@cache
def mel_filters(sample_rate: int, fft_size: int, bins: int) -> Tensor:
    """(F, bins). librosa's own import lasts over a second."""
    top = sample_rate / 2
    return melscale_fbanks(fft_size // 2 + 1, 0, top, bins, sample_rate, "slaney", "slaney")


def log_mel_spectrum(samples: np.ndarray, filters: Tensor, window: int, hop: int) -> Tensor:
    """(N,) samples -> (N // hop + 1, bins) natural logarithms of the power."""
    size = 2 * (len(filters) - 1)
    audio = torch.from_numpy(samples.astype(np.float32, copy=False))
    audio, blocks = functional.pad(audio[None], (size // 2, size // 2), "reflect")[0], []
    for start in range(0, len(audio) - size + 1, _BLOCK_FRAMES * hop):
        block = audio[start : start + (_BLOCK_FRAMES - 1) * hop + size]
        spectrum = torch.stft(
            block, size, hop, window, torch.hann_window(window), False, return_complex=True
        )
        power = spectrum.real.square() + spectrum.imag.square()
        blocks.append((power.T @ filters).clamp(min=1e-10).log())
    return torch.cat(blocks)
