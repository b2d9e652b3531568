"""One stretch of speech: what the model hears in it, and the rough times of what was said."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from espnet_ext.alignment.passage import PassageWord
from espnet_ext.alignment.passage_search import Visit
from espnet_ext.alignment.relative_scores import RelativeScores
from espnet_ext.data.time_marks import Span
from espnet_ext.lfmmi.phone_loop import HeardPhones, PhonePosteriors
from espnet_ext.lfmmi.transcripts import SILENCE
from espnet_ext.text.lexicon import Pronunciation

_LEAST_CONFIDENCE = 1e-5


class Said(NamedTuple):
    """A word of the passage, or without `word`, other speech. Times count from the stretch's start.

    Attributes:
        phones: the word's own, or the heard ones if it has none.
        heard: what the phone loop heard there.
        misfit: 0 if the speech is just like the word. None if the word could not be fitted at all.
    """

    word: int | None
    phones: list[Span]
    heard: Pronunciation
    misfit: float | None


@dataclass(frozen=True)
class HeardStretch:
    start: float  # seconds
    samples: np.ndarray
    times: np.ndarray  # (T, 2)
    scores: RelativeScores
    heard: HeardPhones
    posteriors: PhonePosteriors
    first_frame: int = 0  # counted through all stretches of its recording

    def said(self, visits: Sequence[Visit], passage: Sequence[PassageWord]) -> Iterator[Said]:
        """`visits` are those within this stretch."""
        reached = 0
        for visit in visits:
            start, end = visit.start - self.first_frame, visit.end - self.first_frame
            yield from self._other_speech(reached, start)
            heard = self._heard_phones(start, end)
            names = tuple(phone.label for phone in heard)
            if visit.phones:
                edges, scores = self.scores.fit(visit.pdfs, start, end)
                phones = [self._phone(*each) for each in zip(visit.phones, edges, edges[1:])]
                yield Said(visit.word, phones, names, _misfit(scores, phones))
            elif variants := passage[visit.word].pronunciations:
                yield Said(visit.word, self._spread(variants[0], start, end), names, None)
            else:
                yield Said(visit.word, heard, names, 0.0)
            reached = end
        yield from self._other_speech(reached, len(self.times))

    def _other_speech(self, start: int, end: int) -> Iterator[Said]:
        if self.scores.is_speech(start, end):
            heard = self._heard_phones(start, end)
            yield Said(None, heard, tuple(phone.label for phone in heard), None)

    def _heard_phones(self, start: int, end: int) -> list[Span]:
        """Those that begin within these frames."""
        names, starts, _ = self.heard
        edges = np.append(starts, end).clip(max=end)
        own = range(*np.searchsorted(starts, [start, end]))
        return [self._phone(names[n], *edges[n : n + 2]) for n in own if names[n] != SILENCE]

    def _phone(self, name: str, start: int, end: int) -> Span:
        confidence = self.posteriors.confidence(name, start, end)
        return Span(name, float(self.times[start, 0]), float(self.times[end - 1, 1]), confidence)

    def _spread(self, phones: Pronunciation, start: int, end: int) -> list[Span]:
        """Evenly over frames that do not fit them."""
        wholes = [self._phone(name, start, end) for name in phones]
        edges = np.linspace(wholes[0].start, wholes[0].end, len(phones) + 1).tolist()
        return [x._replace(start=edges[n], end=edges[n + 1]) for n, x in enumerate(wholes)]


def _misfit(scores: np.ndarray, phones: list[Span]) -> float:
    """The weakest phone shows a slip, and the mean score of the phones another word."""
    weakest = min(phone.confidence for phone in phones)
    return -math.log(weakest + _LEAST_CONFIDENCE) - float(scores.mean())
