"""Dividing a run of words into utterances or subtitles."""

import itertools
from collections.abc import Callable, Iterator, Sequence

import regex

from espnet_ext.data.time_marks import Span, milliseconds

_PAUSE_MS = 500
_PUNCTUATION_MS = 200  # the gap that a comma or a full stop is worth
_ENDS_A_CLAUSE = regex.compile(r"\p{Terminal_Punctuation}\p{P}*$")

type Fits = Callable[[Sequence[Span]], bool]


def phrases(words: Sequence[Span], fits: Fits) -> Iterator[Sequence[Span]]:
    """Break at every pause, and then at the widest gaps until each phrase `fits`."""
    pauses = [index for index in range(1, len(words)) if _gap_ms(words, index) >= _PAUSE_MS]
    for first, end in itertools.pairwise([0, *pauses, len(words)] if words else []):
        yield from _divided(words[first:end], fits)


def _divided(words: Sequence[Span], fits: Fits) -> Iterator[Sequence[Span]]:
    if len(words) == 1 or fits(words):
        yield words
        return

    def merit(index: int) -> tuple[int, float]:
        bonus = _PUNCTUATION_MS if _ENDS_A_CLAUSE.search(words[index - 1].label) else 0
        return _gap_ms(words, index) + bonus, -abs(index - len(words) / 2)

    margin = max(1, len(words) // 4)  # so that neither side is a scrap
    best = max(range(margin, len(words) - margin + 1), key=merit)
    yield from _divided(words[:best], fits)
    yield from _divided(words[best:], fits)


def _gap_ms(words: Sequence[Span], index: int) -> int:
    return milliseconds(words[index].start - words[index - 1].end)
