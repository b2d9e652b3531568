"""Where to cut speech that is too long for a network."""

import numpy as np

_PAUSE_FRAMES = 11
_FRAMES_PER_SECOND = 50


def quietest_cuts(loudness: np.ndarray, longest: int) -> list[int]:
    """(T,) -> the frames that divide it into pieces of at most `longest`."""
    cuts = [0]
    if len(loudness) > longest:
        loudness = np.convolve(loudness, np.ones(_PAUSE_FRAMES), "same")
    while len(loudness) - cuts[-1] > longest:
        first = cuts[-1] + longest // 4
        last = min(cuts[-1] + longest, len(loudness) - longest // 4)
        cuts.append(first + int(loudness[first:last].argmin()))
    return cuts[1:]


def split_audio(samples: np.ndarray, rate: int, most_seconds: int) -> list[np.ndarray]:
    """Cut at multiples of 20 ms."""
    hop = rate // _FRAMES_PER_SECOND
    loudness = np.abs(samples[: len(samples) // hop * hop]).reshape(-1, hop).mean(1)
    cuts = quietest_cuts(loudness, most_seconds * _FRAMES_PER_SECOND)
    return np.split(samples, [cut * hop for cut in cuts])
