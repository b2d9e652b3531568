"""Intervals and paired tests, by resampling speakers or utterances (Bisani and Ney, 2004).

Each function takes (N, 4) counts from `count_errors`, with a row for each unit that is resampled.
"""

import math
from statistics import NormalDist

import numpy as np

_REPLICAS, _AT_ONCE = 10_000, 500
_Z = 1.96  # for 95%
_LEAST_UNITS_FOR_A_GAIN = 5


def rate_interval(counts: np.ndarray) -> list[float]:
    """The 95% interval of the error rate, in percent.

    It is at least as wide as if all words were independent, so that a few units, or none with an
    error, do not pass for certainty.
    """
    errors, tokens = _resampled_sums(np.column_stack([_errors(counts), counts[:, 3]])).T
    low, high = _bounds(errors[tokens > 0] / tokens[tokens > 0], len(counts))
    least, most = _wilson_interval(_errors(counts).sum(), counts[:, 3].sum())
    return [100 * min(low, least), 100 * max(high, most)]


def gain_interval(counts: np.ndarray, baseline: np.ndarray) -> list[float] | None:
    """The paired 95% interval, in percent, of the relative fall in errors from `baseline`."""
    if len(counts) < _LEAST_UNITS_FOR_A_GAIN or not _errors(baseline).any():
        return None
    own, base = _resampled_sums(np.column_stack([_errors(counts), _errors(baseline)])).T
    return [100 * each for each in _bounds(1 - own[base > 0] / base[base > 0], len(counts))]


def paired_p_value(first: np.ndarray, second: np.ndarray) -> float:
    """Two-sided, for "both systems make equally many errors".

    It swaps the two systems' results for random units, which is exact however few there are.
    """
    differences = _errors(first) - _errors(second)
    sizes, counts = np.unique(np.abs(differences), return_counts=True)
    unswapped = np.random.default_rng(0).binomial(counts, 0.5, (_REPLICAS, len(counts)))
    as_large = np.abs((2 * unswapped - counts) @ sizes) >= abs(differences.sum()) - 1e-9
    return float((as_large.sum() + 1) / (_REPLICAS + 1))


def _errors(counts: np.ndarray) -> np.ndarray:
    return counts[:, :3].sum(1)


def _resampled_sums(columns: np.ndarray) -> np.ndarray:
    """(N, K) -> (replicas, K). Equal rows are drawn together, so large sets cost little more."""
    rows, counts = np.unique(columns, axis=0, return_counts=True)
    random = np.random.default_rng(0)
    draws = (
        random.multinomial(len(columns), counts / len(columns), _AT_ONCE)
        for _ in range(_REPLICAS // _AT_ONCE)
    )
    return np.concatenate([block @ rows for block in draws])


def _bounds(replicas: np.ndarray, units: int) -> list[float]:
    """The expanded percentile interval (Hesterberg, 2015). For few units the plain is narrow."""
    freedom = max(units - 1, 1)
    student_t = _Z + 2.37 / freedom + 2.82 / freedom**2 + 2.56 / freedom**3  # Fisher's series
    tail = NormalDist().cdf(-student_t * math.sqrt(units / freedom))
    return np.quantile(replicas, [tail, 1 - tail]).tolist()


def _wilson_interval(errors: float, tokens: float) -> tuple[float, float]:
    rate, weight = min(errors / tokens, 1), _Z**2 / tokens
    middle, half = rate + weight / 2, math.sqrt(weight * rate * (1 - rate) + weight**2 / 4)
    return max(float((middle - half) / (1 + weight)), 0.0), float((middle + half) / (1 + weight))
