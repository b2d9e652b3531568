"""A word as the letters that a reader sees. Without spaces, a "word" may be a whole sentence."""

import itertools
import unicodedata
from collections.abc import Sequence

import regex

from espnet_ext.data.time_marks import Span
from espnet_ext.text.scripts import UNSPACED_SCRIPTS

_LETTER = regex.compile(r"\X")
_UNSPACED_LETTER = regex.compile(f"[{UNSPACED_SCRIPTS}]")
_LONGEST_UNSPACED_WORD = 6


def letters_of(text: str) -> list[str]:
    """Each letter with its marks."""
    return _LETTER.findall(text)


def width(text: str) -> int:
    """A Chinese, Japanese or Korean letter is as wide as two others."""
    return sum(
        2 if unicodedata.east_asian_width(letter[0]) in ("W", "F") else 1
        for letter in letters_of(text)
    )


def is_unspaced_run(text: str) -> bool:
    return len(_UNSPACED_LETTER.findall(text)) > _LONGEST_UNSPACED_WORD


def divided_word(word: Span, stretches: Sequence[tuple[float, float]]) -> list[Span]:
    """Share its letters among the (start, end) stretches, in proportion to their lengths."""
    letters = letters_of(word.label)
    elapsed = [0.0, *itertools.accumulate(end - start for start, end in stretches)]
    cuts = [round(len(letters) * seconds / elapsed[-1]) for seconds in elapsed]
    return [
        Span("".join(letters[first:stop]), start, end, word.confidence)
        for (first, stop), (start, end) in zip(itertools.pairwise(cuts), stretches, strict=True)
        if first < stop
    ]
