"""Where to cut speech that is too long for a network."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

_PAUSE_FRAMES = 11
_FRAMES_PER_SECOND = 50


def quietest_cuts(loudness: Tensor, longest: int) -> list[int]:
    """(T,) -> the frames that divide it into pieces of at most `longest`."""
    cuts = [0]
    if len(loudness) > longest:
        loudness = functional.avg_pool1d(loudness[None], _PAUSE_FRAMES, 1, _PAUSE_FRAMES // 2)[0]
    while len(loudness) - cuts[-1] > longest:
        first = cuts[-1] + longest // 4
        last = min(cuts[-1] + longest, len(loudness) - longest // 4)
        cuts.append(first + int(loudness[first:last].argmin()))
    return cuts[1:]


def split_audio(samples: np.ndarray, rate: int, most_seconds: int) -> list[np.ndarray]:
    """Cut at multiples of 20 ms."""
    hop = rate // _FRAMES_PER_SECOND
    loudness = np.abs(samples[: len(samples) // hop * hop]).reshape(-1, hop).mean(1)
    cuts = quietest_cuts(torch.from_numpy(loudness), most_seconds * _FRAMES_PER_SECOND)
    return np.split(samples, [cut * hop for cut in cuts])
