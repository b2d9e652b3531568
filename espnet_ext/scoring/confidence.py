"""The probability that a recognised word is right, by a logistic regression on the dev set."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple, Self

import numpy as np
import regex

from espnet_ext.data.drafts.letters import is_unspaced_run
from espnet_ext.data.time_marks import Span
from espnet_ext.scoring.error_rates import aligned_chunks

_LEAST_PROBABILITY = 1e-4
_COMMON_WORDS = 5000
_IMAGINED_HEARINGS = 3  # with the usual outcome, so that one real hearing counts little
_RIDGE = 5.0  # how firmly the weights keep to their first guess, which matters on a small dev set


class CuedWord(NamedTuple):
    """`span.confidence` is the model's own, and `cues` are whatever else hints at an error."""

    span: Span
    cues: dict[str, float]


@dataclass(frozen=True)
class Calibration:
    """A word's log-odds are `bias`, its cues times their `weights`, and its own offset.

    An offset says how common the word is in training, and how often it was right on dev.
    """

    weights: dict[str, float]
    bias: float
    offsets: dict[str, float]

    @classmethod
    def fit(
        cls,
        hypotheses: Sequence[Sequence[CuedWord]],
        are_right: Sequence[float],
        training_words: Iterable[str] = (),
    ) -> Self:
        """`are_right` has a number for each word of all the hypotheses, and is not empty."""
        rows = [row for words in hypotheses for row in _all_cues(words)]
        names, keys = list(rows[0]), [_key(x.span.label) for words in hypotheses for x in words]
        records = _WordRecords(keys, are_right, training_words)
        cues = np.array(
            [
                [*(row[name] for name in names), *records.cues(key, left_out=is_right)]
                for row, key, is_right in zip(rows, keys, are_right, strict=True)
            ]
        )
        # Never quite 0 or 1, so that a dev set without errors does not make every word certain.
        targets = (np.array(are_right) * len(rows) + 1) / (len(rows) + 2)
        weights, bias = _logistic_regression(cues, targets, trusted=names.index("own"))
        of_cues, of_records = np.split(weights, [len(names)])
        offsets = {key: round(float(of_records @ records.cues(key)), 3) for key in records.words}
        return cls(dict(zip(names, of_cues.tolist(), strict=True)), bias, offsets)

    def __call__(self, words: Sequence[CuedWord]) -> list[Span]:
        spans = []
        for word, cues in zip(words, _all_cues(words), strict=True):
            odds = self.bias + self.offsets.get(_key(word.span.label), 0)
            odds += sum(weight * cues[name] for name, weight in self.weights.items())
            spans.append(word.span._replace(confidence=float(_sigmoid(odds))))
        return spans


class _WordRecords:
    """What is known of each word apart from its sound. Both cues are 0 for an unknown word."""

    def __init__(
        self, keys: Sequence[str], are_right: Sequence[float], training_words: Iterable[str]
    ) -> None:
        self._uses = dict(Counter(map(_key, training_words)).most_common(_COMMON_WORDS))
        self._usual, self._heard = fmean(are_right), Counter(keys)
        self._surplus: dict[str, float] = defaultdict(float)  # over the usual share of right words
        for key, is_right in zip(keys, are_right, strict=True):
            self._surplus[key] += is_right - self._usual
        self.words = sorted({*self._uses, *keys})

    def cues(self, key: str, left_out: float | None = None) -> tuple[float, float]:
        """A dev word's own outcome is `left_out`, or its cue would give that away."""
        surplus, heard = self._surplus[key], self._heard[key]
        if left_out is not None:
            surplus, heard = surplus - (left_out - self._usual), heard - 1
        return math.log1p(self._uses.get(key, 0)), surplus / (heard + _IMAGINED_HEARINGS)


def _key(word: str) -> str:
    return regex.sub(r"\p{P}", "", word).casefold()


def log_odds(probability: float) -> float:
    return math.log((probability + _LEAST_PROBABILITY) / (1 - probability + _LEAST_PROBABILITY))


def right_words(
    references: Sequence[list[str]],
    hypotheses: Sequence[Sequence[str]],
    as_transcript: Callable[[str], str] = str,
) -> list[float]:
    """1 for each right word and 0 for each wrong one, as the error rate counts them.

    In a script without spaces, a "word" is a run of letters, and gets the share that is right.
    """
    tokens = [[_tokens(as_transcript(word).split()) for word in own] for own in hypotheses]
    flat = [list(itertools.chain(*own)) for own in tokens]
    shares = []
    for own, chunks in zip(tokens, aligned_chunks(list(map(_tokens, references)), flat)):
        is_right = (
            x.type == "equal" for x in chunks for _ in range(x.hyp_start_idx, x.hyp_end_idx)
        )
        for word in own:  # a lone punctuation mark has no tokens, and is no error
            shares.append(sum(itertools.islice(is_right, len(word))) / len(word) if word else 1.0)
    return shares


def _tokens(words: Sequence[str]) -> list[str]:
    return [token for word in words for token in (word if is_unspaced_run(word) else [word])]


def _all_cues(words: Sequence[CuedWord]) -> list[dict[str, float]]:
    """Errors come in runs, so the confidence of the words around is a cue too."""
    own = [log_odds(word.span.confidence) for word in words]
    mean = sum(own) / max(len(own), 1)
    around = [mean, *own, mean]
    return [
        word.cues
        | {
            "own": own[index],
            "before": around[index],
            "after": around[index + 2],
            "utterance": mean,
            "letters": math.log(len(word.span.label)),
        }
        for index, word in enumerate(words)
    ]


def _sigmoid(odds: np.ndarray | float) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(odds / 2)


def _logistic_regression(
    cues: np.ndarray, targets: np.ndarray, trusted: int
) -> tuple[np.ndarray, float]:
    """The weights and the bias. With little data, only the column `trusted` counts."""
    from scipy.optimize import minimize  # which transcribing need not wait for

    mean, spread = cues.mean(0), cues.std(0) + 0.01
    inputs, first_guess = (cues - mean) / spread, np.eye(len(mean))[trusted]

    def loss_and_gradient(numbers: np.ndarray) -> tuple[float, np.ndarray]:
        odds, change = inputs @ numbers[:-1] + numbers[-1], numbers[:-1] - first_guess
        loss = (np.logaddexp(0, odds) - targets * odds).sum() + _RIDGE / 2 * change @ change
        errors = _sigmoid(odds) - targets
        return loss, np.append(errors @ inputs + _RIDGE * change, errors.sum())

    best = minimize(loss_and_gradient, np.append(first_guess, 0), jac=True).x
    weights = best[:-1] / spread
    return weights, float(best[-1] - weights @ mean)
