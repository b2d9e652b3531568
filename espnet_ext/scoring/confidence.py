"""The probability that a recognised word is right, by a logistic regression on the dev set."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from espnet_ext.data.drafts.letters import is_unspaced_run
from espnet_ext.data.time_marks import Span
from espnet_ext.scoring.error_rates import aligned_chunks

_LEAST_PROBABILITY = 1e-4
_RIDGE = 3.0  # how firmly the weights keep to their first guess, which matters on a small dev set


class CuedWord(NamedTuple):
    """`span.confidence` is the model's own, and `cues` are whatever else hints at an error."""

    span: Span
    cues: dict[str, float]


@dataclass(frozen=True)
class Calibration:
    """A word's log-odds are `bias` plus its cues times their `weights`."""

    weights: dict[str, float]
    bias: float

    @classmethod
    def fit(cls, hypotheses: Sequence[Sequence[CuedWord]], are_right: Sequence[float]) -> Self:
        """`are_right` has a number for each word of all the hypotheses, and is not empty."""
        rows = [row for words in hypotheses for row in _all_cues(words)]
        names = list(rows[0])
        cues = np.array([[row[name] for name in names] for row in rows])
        mean, spread = cues.mean(0), cues.std(0) + 0.01
        # Never quite 0 or 1, so that a dev set without errors does not make every word certain.
        targets = (np.array(are_right) * len(rows) + 1) / (len(rows) + 2)
        first_guess = np.array([name == "own" for name in names], float)
        weights, bias = _logistic_regression((cues - mean) / spread, targets, first_guess)
        weights = weights / spread
        return cls(dict(zip(names, weights.tolist(), strict=True)), float(bias - weights @ mean))

    def __call__(self, words: Sequence[CuedWord]) -> list[Span]:
        spans = []
        for word, cues in zip(words, _all_cues(words), strict=True):
            odds = self.bias + sum(weight * cues[name] for name, weight in self.weights.items())
            spans.append(word.span._replace(confidence=float(_sigmoid(odds))))
        return spans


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
    inputs: np.ndarray, targets: np.ndarray, first_guess: np.ndarray
) -> tuple[np.ndarray, float]:
    """The weights and the bias, which alone is free of the ridge."""
    from scipy.optimize import minimize  # which transcribing need not wait for

    def loss_and_gradient(numbers: np.ndarray) -> tuple[float, np.ndarray]:
        odds, change = inputs @ numbers[:-1] + numbers[-1], numbers[:-1] - first_guess
        loss = (np.logaddexp(0, odds) - targets * odds).sum() + _RIDGE / 2 * change @ change
        errors = _sigmoid(odds) - targets
        return loss, np.append(errors @ inputs + _RIDGE * change, errors.sum())

    best = minimize(loss_and_gradient, np.append(first_guess, 0), jac=True).x
    return best[:-1], best[-1]
