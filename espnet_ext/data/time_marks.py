"""Labelled time spans, and the CTM format for them."""

import itertools
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

_SHORTEST_MS = 10


class Span(NamedTuple):
    label: str
    start: float  # seconds
    end: float
    confidence: float  # from 0 to 1

    def moved(self, seconds: float) -> Span:
        return self._replace(start=self.start + seconds, end=self.end + seconds)


def ctm_lines(utterance: str, spans: Sequence[Span]) -> Iterator[str]:
    for label, start, end, confidence in spans:
        yield f"{utterance} 1 {start:.2f} {end - start:.2f} {label} {confidence:.2f}"


def milliseconds(seconds: float) -> int:
    return round(1000 * seconds)


def joined(words: Sequence[Span]) -> Span:
    """One span for consecutive words, as sure as the least sure of them."""
    text = " ".join(word.label for word in words)
    return Span(text, words[0].start, words[-1].end, min(word.confidence for word in words))


def word_of(label: str, phones: Sequence[Span]) -> Span:
    """Its confidence is the mean of its phones'."""
    return Span(label, phones[0].start, phones[-1].end, fmean(x.confidence for x in phones))


def fitted(spans: Sequence[Span], start: float, end: float) -> list[Span]:
    """The spans between `start` and `end`, in whole milliseconds, with none empty or overlapping.

    ELAN and Praat refuse anything else.
    """
    reached, last = milliseconds(start), milliseconds(end)
    shortest = max(1, min(_SHORTEST_MS, (last - reached) // max(len(spans), 1)))
    result = []
    for span, spans_after in zip(spans, itertools.count(len(spans) - 1, -1)):
        latest_end = last - shortest * spans_after
        own_start = max(reached, min(milliseconds(span.start), latest_end - shortest))
        reached = max(own_start + shortest, min(milliseconds(span.end), latest_end))
        result.append(span._replace(start=own_start / 1000, end=reached / 1000))
    return result
