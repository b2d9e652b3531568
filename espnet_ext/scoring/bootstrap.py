"""Intervals and paired tests by resampling utterances (Bisani and Ney, 2004)."""

import numpy as np

_REPLICAS = 10_000


def _resampled_sums(columns: np.ndarray) -> np.ndarray:
    """(U, K) -> (replicas, K). Equal rows are drawn together, so large sets cost little more."""
    rows, counts = np.unique(columns, axis=0, return_counts=True)
    random = np.random.default_rng(0)
    draws = (
        random.multinomial(len(columns), counts / len(columns), 500)
        for _ in range(_REPLICAS // 500)
    )
    return np.concatenate([block @ rows for block in draws])


def rate_interval(counts: np.ndarray) -> list[float]:
    """The 95% interval, in percent, for the (U, 4) counts of `count_errors`."""
    errors, tokens = _resampled_sums(np.column_stack([counts[:, :3].sum(1), counts[:, 3]])).T
    return np.percentile(100 * errors[tokens > 0] / tokens[tokens > 0], [2.5, 97.5]).tolist()


def gain_interval(counts: np.ndarray, baseline: np.ndarray) -> list[float]:
    """The paired 95% interval, in percent, of the relative fall in errors from `baseline`."""
    own, base = _resampled_sums(np.column_stack([counts[:, :3].sum(1), baseline[:, :3].sum(1)])).T
    return np.percentile(100 * (1 - own[base > 0] / base[base > 0]), [2.5, 97.5]).tolist()


def paired_p_value(first: np.ndarray, second: np.ndarray) -> float:
    """Two-sided, for "both systems make equally many errors" on the same utterances."""
    differences = _resampled_sums((first[:, :3] - second[:, :3]).sum(1, keepdims=True))
    rarer = min((differences <= 0).sum(), (differences >= 0).sum())
    return min(1.0, float(2 * (rarer + 1) / (len(differences) + 1)))
