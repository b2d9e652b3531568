"""Telling whether an utterance has the sound of one of some others."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np

from espnet_ext.data.sound_files import open_audio
from espnet_ext.data.utterance import Utterance
from espnet_ext.files import file_digest

_LEAST_OVERLAP_SECONDS = 0.5  # neighbouring segments often share a little of their pause
_LENGTH_TOLERANCE_SECONDS = 0.005
_RATE, _SKETCH_SIZE, _SKETCH_ROWS = 4000, 256, 256  # the first 16 s, in the band that codecs keep
_SIGNS = np.random.default_rng(0).choice(
    np.array([-1, 1], np.float32), (_SKETCH_ROWS, _SKETCH_SIZE)
)
_LEAST_CORRELATION = 0.9


class AudioIndex:
    """`utterance in index` if it overlaps one of `utterances` in the same file or a copy of that,
    or if it is one of them in another format, rate or volume.
    """

    def __init__(self, utterances: Iterable[Utterance]) -> None:
        timed = sorted(((_seconds(each), each) for each in utterances), key=lambda pair: pair[0])
        self._seconds = np.array([seconds for seconds, _ in timed])
        self._utterances = [each for _, each in timed]
        self._sketches = np.zeros((len(timed), _SKETCH_SIZE), np.float32)
        self._is_sketched = np.zeros(len(timed), bool)
        self._digest = cache(lambda path: file_digest(Path(path)))
        self._file_sizes = {Path(each.path).stat().st_size for each in self._utterances}
        self._spans = defaultdict(list)  # by the content of their file
        for seconds, each in timed:
            self._spans[self._digest(each.path)].append((each.start, each.start + seconds))

    def __contains__(self, utterance: Utterance) -> bool:
        seconds = _seconds(utterance)
        return self._overlaps(utterance, seconds) or self._sounds_the_same(utterance, seconds)

    def _overlaps(self, utterance: Utterance, seconds: float) -> bool:
        if Path(utterance.path).stat().st_size not in self._file_sizes:  # so few files are read
            return False
        for start, end in self._spans.get(self._digest(utterance.path), ()):
            shared = min(end, utterance.start + seconds) - max(start, utterance.start)
            if shared >= min(_LEAST_OVERLAP_SECONDS, seconds / 2, (end - start) / 2):
                return True
        return False

    def _sounds_the_same(self, utterance: Utterance, seconds: float) -> bool:
        limits = seconds - _LENGTH_TOLERANCE_SECONDS, seconds + _LENGTH_TOLERANCE_SECONDS
        first, end = np.searchsorted(self._seconds, limits)
        if first == end:
            return False
        for index in first + np.flatnonzero(~self._is_sketched[first:end]):
            self._sketches[index] = _sketch(self._utterances[index])
            self._is_sketched[index] = True
        return bool((self._sketches[first:end] @ _sketch(utterance)).max() > _LEAST_CORRELATION)


def _seconds(utterance: Utterance) -> float:
    with open_audio(Path(utterance.path)) as sound:
        return min(utterance.end or math.inf, sound.frames / sound.samplerate) - utterance.start


def _sketch(utterance: Utterance) -> np.ndarray:
    """A unit vector whose product with another's estimates the correlation of the two waveforms.

    It is a count sketch (Charikar et al., 2002): the samples get random signs, and are summed.
    """
    samples = utterance.read(_RATE)[: _SIGNS.size]
    rows = -(-len(samples) // _SKETCH_SIZE)
    padded = np.zeros(rows * _SKETCH_SIZE, np.float32)
    padded[: len(samples)] = samples - samples.sum() / max(len(samples), 1)
    sketch = (padded.reshape(rows, _SKETCH_SIZE) * _SIGNS[:rows]).sum(0)
    return sketch / (np.linalg.norm(sketch) or 1)
