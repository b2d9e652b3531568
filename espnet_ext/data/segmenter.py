"""Cutting a recording of any length into stretches of speech, in bounded memory."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from espnet_ext.data.quiet_cuts import quietest_cuts
from espnet_ext.data.speech_detector import FRAME_SECONDS, speech_probabilities

# Speech is sure above the first probability, and reaches as far as the second.
_SURE, _POSSIBLE = 0.5, 0.15
_LEAST_SURE_FRAMES = 3
_ONSET_SECONDS, _ONSET_DECIBELS = 0.5, 3
_SHORT_PAUSE, _LONG_PAUSE = 0.2, 1.0  # seconds. A cut may be made at one, and is made at the other
_USUAL_SECONDS, _MOST_SECONDS = 12, 28  # of a stretch that has short pauses, and of any
_MARGIN_SECONDS = 0.2
_TURN_DECIBELS = 10  # such a step in loudness at a pause is taken for another speaker
_CLIP_SECONDS, _STANDS_OUT_DECIBELS = 10, 15
_USUAL_LEVEL, _MOST_GAIN = 0.1, 100
_WINDOW_SECONDS = 60


class Stretch(NamedTuple):
    start: int  # in samples of the recording
    samples: np.ndarray


class _Run(NamedTuple):
    """Frames of speech without a pause."""

    first: int
    end: int


def stretches_of_speech(
    blocks: Iterable[np.ndarray], rate: int, detect: bool = True
) -> Iterator[Stretch]:
    """`blocks` are a recording's (N,) samples, in pieces of any size.

    Without `detect`, all of it counts as speech, and it is cut only where it is too long.
    """
    size, start, waiting = _WINDOW_SECONDS * rate, 0, np.zeros(0, np.float32)
    for block in blocks:
        waiting = np.concatenate([waiting, block]) if len(waiting) else block
        while len(waiting) > size:
            bounds = _Window(waiting[:size], rate, detect).bounds()
            # The last speech may go on in the next window, so it is left for that one.
            done = bounds.pop()[0] if bounds and bounds[-1][1] == size else size - rate
            yield from (Stretch(start + a, waiting[a:b].copy()) for a, b in bounds)
            done = max(done, bounds[-1][1]) if bounds else done
            start, waiting = start + done, waiting[done:]
    for first, end in _Window(waiting, rate, detect, is_whole=not start).bounds():
        yield Stretch(start + first, waiting[first:end])


def is_detectable(utterances: Iterable[np.ndarray], rate: int) -> bool:
    """Whether the detector takes most of their loud frames for speech. Song, for one, may fail."""
    shares = [
        _Window(each, rate, True).detected_share() for each in utterances if len(each) > rate // 10
    ]
    return not shares or float(np.mean(shares)) > 0.5


class _Window:
    """Up to a minute of a recording, or if it `is_whole`, all of it."""

    def __init__(
        self, samples: np.ndarray, rate: int, detect: bool, is_whole: bool = False
    ) -> None:
        self._size, self._hop = len(samples), FRAME_SECONDS * rate
        starts = np.arange(0, len(samples) - self._hop / 2, self._hop).astype(int)
        energy = np.add.reduceat(np.square(samples), starts) if len(starts) else np.zeros(0)
        self._decibels = 10 * np.log10(energy + 1e-10)
        self._probabilities = np.ones(len(starts))
        if detect and len(starts):
            # The detector misses speech that was recorded at a very low level.
            level = np.sqrt(np.percentile(energy, 98) / self._hop)
            gain = float(np.clip(_USUAL_LEVEL / (level + 1e-10), 1, _MOST_GAIN))
            found = speech_probabilities(gain * samples, rate)
            self._probabilities = np.resize(found, len(starts))
        # A short file is probably one sentence, so its length is no reason to cut it.
        is_sentence = is_whole and len(samples) <= _MOST_SECONDS * rate
        self._usual_frames = _frames(_MOST_SECONDS if is_sentence else _USUAL_SECONDS)
        # A clip was cut out to hold speech, so any sound counts that stands out, such as a shout.
        if is_whole and len(starts) and len(samples) <= _CLIP_SECONDS * rate:
            background, peak = np.percentile(self._decibels, [5, 98])
            least = max(background + _STANDS_OUT_DECIBELS, peak - _STANDS_OUT_DECIBELS)
            self._probabilities[self._decibels > least] = 1

    def bounds(self) -> list[tuple[int, int]]:
        """The first sample of each stretch, and the one after its last."""
        groups = _divided_at(self._runs(), _LONG_PAUSE)
        groups = [x for x in groups if self._is_speech(x) and not self._is_onset_of_noise(x)]
        spoken = [piece for group in groups for piece in self._pieces(group)]
        if not spoken:
            return []
        margin, frames = _frames(_MARGIN_SECONDS), len(self._decibels)
        middles = [(one.end + other.first) // 2 for one, other in itertools.pairwise(spoken)]
        firsts = [max(x.first - margin, limit) for x, limit in zip(spoken, [0, *middles])]
        ends = [min(x.end + margin, limit) for x, limit in zip(spoken, [*middles, frames])]
        # A sentence that was cut out already keeps its own margins, as it does in training.
        if spoken[0].first < _frames(_LONG_PAUSE):
            firsts[0] = 0
        if frames - spoken[-1].end < _frames(_LONG_PAUSE):
            ends[-1] = frames
        return [(self._sample(first), self._sample(end)) for first, end in zip(firsts, ends)]

    def detected_share(self) -> float:
        is_loud = self._decibels > self._decibels.max() - _STANDS_OUT_DECIBELS
        return float((self._probabilities[is_loud] > _SURE).mean())

    def _sample(self, frame: int) -> int:
        return self._size if frame == len(self._decibels) else int(frame * self._hop)

    def _runs(self) -> list[_Run]:
        edges = np.diff(self._probabilities > _POSSIBLE, prepend=False, append=False)
        bursts = [_Run(*pair) for pair in np.flatnonzero(edges).reshape(-1, 2).tolist()]
        return list(map(_joined, _divided_at(bursts, _SHORT_PAUSE)))

    def _is_speech(self, runs: list[_Run]) -> bool:
        is_sure = self._probabilities[slice(*_joined(runs))] > _SURE
        return int(is_sure.sum()) >= _LEAST_SURE_FRAMES

    def _is_onset_of_noise(self, runs: list[_Run]) -> bool:
        """The start of a hum can pass for a short word, but no quiet follows it."""
        whole, frames = _joined(runs), _frames(_ONSET_SECONDS)
        after = _Run(whole.end, whole.end + frames)
        if whole.end - whole.first > frames or after.end > len(self._decibels):
            return False
        return self._level(whole) < self._level(after) + _ONSET_DECIBELS

    def _level(self, run: _Run) -> float:
        return float(np.percentile(self._decibels[slice(*run)], 90))

    def _pieces(self, runs: list[_Run]) -> list[_Run]:
        """Cut where the speaker changes, and at the widest pauses of what is too long."""
        whole = _joined(runs)
        if len(runs) == 1:
            return self._cut_where_quiet(whole)
        places = range(1, len(runs))
        turns = [n for n in places if self._is_turn(runs[n - 1], runs[n])]
        if not turns and whole.end - whole.first <= self._usual_frames:
            return [whole]
        cut = max(turns or places, key=lambda n: runs[n].first - runs[n - 1].end)
        halves = runs[:cut], runs[cut:]
        return [piece for own in halves if self._is_speech(own) for piece in self._pieces(own)]

    def _is_turn(self, before: _Run, after: _Run) -> bool:
        if not (self._is_speech([before]) and self._is_speech([after])):
            return False
        return abs(self._level(before) - self._level(after)) > _TURN_DECIBELS

    def _cut_where_quiet(self, run: _Run) -> list[_Run]:
        cuts = quietest_cuts(self._decibels[slice(*run)], _frames(_MOST_SECONDS))
        frames = [run.first, *(run.first + cut for cut in cuts), run.end]
        return [_Run(*pair) for pair in itertools.pairwise(frames)]


def _divided_at(runs: list[_Run], pause_seconds: float) -> list[list[_Run]]:
    groups: list[list[_Run]] = []
    for run in runs:
        if not groups or run.first - groups[-1][-1].end >= _frames(pause_seconds):
            groups.append([])
        groups[-1].append(run)
    return groups


def _joined(runs: list[_Run]) -> _Run:
    return _Run(runs[0].first, runs[-1].end)


def _frames(seconds: float) -> int:
    return round(seconds / FRAME_SECONDS)
