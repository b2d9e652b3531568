"""Which words are in each stretch of a long recording, before any model can hear them.

A stretch lasts about as long as its letters take, and mostly ends at a punctuation mark. Gale and
Church (1993) pair sentences with their translations in the same way.
"""

from collections.abc import Sequence

import numpy as np

from espnet_ext.alignment.passage import PassageWord
from espnet_ext.alignment.passage_search import REACH

# Where text or speech is missing, the true letters a second are not the mean.
_TEMPOS = 1.04 ** np.arange(-7, 8)
_MOST_WORDS = 90  # in a stretch
_LETTER_VARIANCE, _LEAST_VARIANCE = 0.6, 4.0  # of a stretch's letters, for each expected one
_COMMA_COST, _MID_PHRASE_COST = 1.0, 4.0
_UNTRANSCRIBED_COST, _UNSPOKEN_COST, _UNSPOKEN_COST_A_WORD = 7.0, 8.0, 0.1
_SENTENCE_ENDS = frozenset("\n.!?…。！？।؟።")


def guessed_words(passage: Sequence[PassageWord], seconds: Sequence[float]) -> list[range]:
    """For stretches with so many `seconds` of sound. One may get no words."""
    letters = np.cumsum([0, *(len(word.label) for word in passage)])
    mean_rate = letters[-1] / sum(seconds)
    cut_costs = np.array([0, *map(_cost_of_pause_after, passage)])
    trials = (_best_cuts(letters, cut_costs, mean_rate * x * np.array(seconds)) for x in _TEMPOS)
    return min(trials, key=lambda trial: trial[0])[1]


def _best_cuts(
    letters: np.ndarray, cut_costs: np.ndarray, expected: np.ndarray
) -> tuple[float, list[range]]:
    """Their cost and the ranges, for stretches that have about `expected` letters each."""
    in_proportion = np.searchsorted(letters, expected.cumsum() * letters[-1] / expected.sum())
    costs, steps = np.where(np.arange(len(letters)), np.inf, 0), []
    for own, reached in zip(expected, in_proportion, strict=True):
        band = slice(max(reached - REACH, 0), reached + REACH)
        before, origins = _with_unspoken_words(costs[band], cut_costs[band])
        after, sizes = _with_stretch(before, letters[band], cut_costs[band], own)
        costs.fill(np.inf)
        costs[band] = after
        steps.append((band.start, origins, sizes))
    costs += _UNSPOKEN_COST_A_WORD * np.arange(len(letters))[::-1]
    end, ranges = int(costs.argmin()), []
    for first, origins, sizes in reversed(steps):
        start = end - int(sizes[end - first])
        ranges.append(range(start, end))
        end = first + int(origins[start - first])
    return float(costs.min()), ranges[::-1]


def _cost_of_pause_after(word: PassageWord) -> float:
    if _SENTENCE_ENDS.intersection(word.written):
        return 0.0
    return _MID_PHRASE_COST if word.written.rstrip()[-1:].isalnum() else _COMMA_COST


def _with_unspoken_words(costs: np.ndarray, cut_costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cost of each place if the words before it may be skipped, and where those begin."""
    places = np.arange(len(costs))
    ramp = _UNSPOKEN_COST_A_WORD * places
    lowest = np.minimum.accumulate(costs - ramp)
    origins = np.maximum.accumulate(np.where(costs - ramp == lowest, places, 0))
    skipping = lowest + ramp + _UNSPOKEN_COST + cut_costs
    return np.minimum(costs, skipping), np.where(skipping < costs, origins, places).astype(np.int16)


def _with_stretch(
    before: np.ndarray, letters: np.ndarray, cut_costs: np.ndarray, expected: float
) -> tuple[np.ndarray, np.ndarray]:
    """The cost of each place after one more stretch, and the number of words that it took."""
    ways = np.full((_MOST_WORDS + 1, len(before)), np.inf)
    ways[0] = before + _UNTRANSCRIBED_COST
    variance = _LETTER_VARIANCE * expected + _LEAST_VARIANCE
    for size in range(1, min(len(ways), len(before))):
        surplus = letters[size:] - letters[:-size] - expected
        ways[size, size:] = before[:-size] + surplus**2 / (2 * variance) + cut_costs[size:]
    return ways.min(0), ways.argmin(0).astype(np.int8)
