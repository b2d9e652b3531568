"""Interpolated modified Kneser-Ney word models (Chen and Goodman, 1998), as ARPA files.

A large model is pruned by counts. As in KenLM, what a pruned n-gram had goes to its back-off.
"""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from espnet_ext.progress import note
from espnet_ext.text.ngram import BEGIN, END, RESERVED_WORDS

_SMALL_TEXT_DISCOUNTS = (0.5, 1.0, 1.5)  # for texts too small to estimate them from
_BEGIN_PROBABILITY = 1e-99  # the ARPA format's stand-in for 0


class _Level(NamedTuple):
    """The n-grams of one size, in alphabetical order. Each field has a number for each."""

    history: np.ndarray  # the place, in the level below, of all its words but the last
    tail: np.ndarray  # the same for all but the first
    word: np.ndarray  # the last
    uses: np.ndarray
    begins_sentence: np.ndarray


def kneser_ney_arpa(
    sentences: Iterable[Sequence[str]],
    order: int,
    vocabulary: Iterable[str] = (),
    max_words: float = math.inf,
    max_ngrams: float = math.inf,
) -> Iterator[str]:
    """The lines of an ARPA file.

    The words of `vocabulary` are never pruned, and those that the text lacks get the floor.
    `max_ngrams` counts those of two words or more.
    """
    required = set(vocabulary) - RESERVED_WORDS | {BEGIN, END}
    words, text = _numbered(sentences, required)
    begin = words.index(BEGIN)
    levels = _counted(text, begin, len(words), order)
    kept = _kept(levels, np.array([word in required for word in words]), max_words, max_ngrams)
    probabilities, backoffs = _estimated(levels, kept, begin)

    yield "\\data\\"
    yield from (f"ngram {size}={own.sum()}" for size, own in enumerate(kept, 1) if own.any())
    names = {0: ""}
    for index, level in enumerate(levels):
        if kept[index].any():
            yield f"\n\\{index + 1}-grams:"
        shorter, names = names, {}
        for place in np.flatnonzero(kept[index]).tolist():
            names[place] = f"{shorter[level.history[place]]} {words[level.word[place]]}"
            backoff = backoffs[index][place]
            tail = "" if math.isnan(backoff) else f"\t{math.log10(backoff):.6f}"
            yield f"{math.log10(probabilities[index][place]):.6f}\t{names[place][1:]}{tail}"
    yield "\n\\end\\"


def _numbered(sentences: Iterable[Sequence[str]], more: set[str]) -> tuple[list[str], np.ndarray]:
    """The words in alphabetical order, and all the text as their numbers."""
    numbers: dict[str, int] = defaultdict(lambda: len(numbers))
    text = array("i")
    for sentence in sentences:
        own = BEGIN, *(word for word in sentence if word not in RESERVED_WORDS), END
        text.extend(map(numbers.__getitem__, own))
    words = sorted(numbers.keys() | more)
    places = {word: place for place, word in enumerate(words)}
    return words, np.array([places[word] for word in numbers], np.int32)[np.asarray(text)]


def _counted(text: np.ndarray, begin: int, size: int, order: int) -> list[_Level]:
    words, nothing = np.arange(size), np.zeros(size, np.int32)
    counts = np.bincount(text, minlength=size) * (words != begin)
    levels = [_Level(nothing, nothing, words, counts, words == begin)]
    # At each place in the text, the last level's n-gram that ends there, or -1.
    ending = text
    for _ in range(1, order):
        places = np.flatnonzero((ending[:-1] >= 0) & (text[1:] != begin)).astype(np.int32) + 1
        keys = ending[places - 1].astype(np.int64) * size + text[places]
        in_order = keys.argsort()
        keys, places = keys[in_order], places[in_order]
        is_first = np.diff(keys, prepend=-1) != 0
        del keys, in_order  # the largest arrays
        firsts = places[is_first]
        history, counts = ending[firsts - 1], np.diff(np.flatnonzero(is_first), append=len(places))
        begins = levels[-1].begins_sentence[history]
        levels.append(
            _Level(history, ending[firsts], text[firsts], counts.astype(np.int32), begins)
        )
        ending = np.full_like(text, -1)
        ending[places] = is_first.cumsum(dtype=np.int32) - 1
    return levels


def _kept(
    levels: list[_Level], is_required: np.ndarray, max_words: float, max_ngrams: float
) -> list[np.ndarray]:
    """No part of an n-gram is rarer than it is, so the parts of one that is kept are kept too."""
    for_words = _least_count([levels[0].uses[~is_required]], max_words)
    for_ngrams = max(_least_count([level.uses for level in levels[1:]], max_ngrams), for_words)
    kept = [is_required | (levels[0].uses >= for_words)]
    kept += [level.uses >= for_ngrams for level in levels[1:]]
    if for_ngrams > 1:
        words, ngrams = kept[0].sum(), sum(own.sum() for own in kept[1:])
        note(
            f"the LM is pruned to {words} of {len(kept[0])} words, and to the {ngrams} longer "
            f"n-grams that occur {for_ngrams} times or more"
        )
    return kept


def _least_count(counts: list[np.ndarray], most: float) -> int:
    """The lowest threshold that at most so many of `counts` reach."""
    if sum(map(len, counts)) <= most:
        return 1
    return int(np.partition(np.concatenate(counts), -int(most) - 1)[-int(most) - 1]) + 1


def _estimated(
    levels: list[_Level], kept: list[np.ndarray], begin: int
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Each n-gram's probability, and its back-off weight or NaN if nothing follows it."""
    probabilities, backoffs = [np.array([1 / (kept[0].sum() - 1)])], []  # BEGIN gets no share
    for index, (level, is_kept) in enumerate(zip(levels, kept, strict=True)):
        counts, histories = level.uses, len(probabilities[-1])
        if index + 1 < len(levels):  # below the top, the different words that precede it count
            preceding = np.bincount(levels[index + 1].tail, minlength=len(counts))
            counts = np.where(level.begins_sentence, counts, preceding)
        own = (counts - _discounts(counts)[counts.clip(max=3)]) * is_kept
        totals = np.bincount(level.history, counts, histories).clip(min=1)
        weights = 1 - np.bincount(level.history, own, histories) / totals
        own /= totals[level.history]
        probabilities.append(own + weights[level.history] * probabilities[-1][level.tail])
        is_followed = np.bincount(level.history[is_kept], minlength=histories) > 0
        backoffs.append(np.where(is_followed, weights, math.nan))
    probabilities[1][begin] = _BEGIN_PROBABILITY
    return probabilities[1:], [*backoffs[1:], np.broadcast_to(math.nan, len(kept[-1]))]


def _discounts(counts: np.ndarray) -> np.ndarray:
    """For counts of 0, 1, 2, and 3 or more."""
    seen = np.bincount(counts.clip(max=5), minlength=5)
    if seen[1:5].all():
        ratio = seen[1] / (seen[1] + 2 * seen[2])
        discounts = [n - (n + 1) * ratio * seen[n + 1] / seen[n] for n in (1, 2, 3)]
        if min(discounts) > 0:
            return np.array([0, *discounts])
    return np.array([0, *_SMALL_TEXT_DISCOUNTS])
