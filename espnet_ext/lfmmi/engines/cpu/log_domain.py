"""Forward-backward of one utterance on float64 logarithms: right for any scores and length."""

from __future__ import annotations

import math

import numpy as np
from numba import njit

from espnet_ext.lfmmi.graph import FINAL

_NEGLIGIBLE_LOG = -40.0  # below float64's precision
_NEGLIGIBLE_POSTERIOR = 1e-20
Arcs = tuple[np.ndarray, ...]  # source, target, pdf, weight

_kernel = njit(nogil=True, cache=True, error_model="numpy")


@_kernel
def _forward(arcs: Arcs, scores: np.ndarray, alpha: np.ndarray, sums: np.ndarray) -> None:
    source, target, pdf, weight = arcs
    for frame in range(len(scores)):
        row, before, after = scores[frame], alpha[frame], alpha[frame + 1]
        for state in range(len(after)):
            after[state], sums[state] = -math.inf, 0.0
        for arc in range(len(source)):
            score = before[source[arc]] + weight[arc] + row[pdf[arc]]
            after[target[arc]] = max(after[target[arc]], score)
        for arc in range(len(source)):
            score = before[source[arc]] + weight[arc] + row[pdf[arc]]
            gap = score - after[target[arc]]
            if gap == 0.0:
                sums[target[arc]] += 1.0
            elif gap > _NEGLIGIBLE_LOG:
                sums[target[arc]] += math.exp(gap)
        for state in range(len(after)):
            if sums[state] > 1.0:
                after[state] += math.log(sums[state])


@_kernel
def _backward(
    arcs: Arcs,
    scores: np.ndarray,
    alpha: np.ndarray,
    posterior: np.ndarray,
    earlier: np.ndarray,
    occupancy: np.ndarray,
) -> None:
    """Hand each state's posterior back over its arcs. Most states have none, and cost nothing."""
    source, target, pdf, weight = arcs
    for frame in range(len(scores) - 1, -1, -1):
        for state in range(len(earlier)):
            earlier[state] = 0.0
        for arc in range(len(source)):
            if posterior[target[arc]] > _NEGLIGIBLE_POSTERIOR:
                score = alpha[frame, source[arc]] + weight[arc] + scores[frame, pdf[arc]]
                share = posterior[target[arc]] * math.exp(score - alpha[frame + 1, target[arc]])
                earlier[source[arc]] += share
                occupancy[frame, pdf[arc]] += share
        posterior, earlier = earlier, posterior


def forward_backward(table: np.ndarray, scores: np.ndarray, occupancy: np.ndarray) -> float:
    """The log-likelihood of (T, P) `scores` under a `Graph.table`. Adds to `occupancy`."""
    is_final = table[:, 2] == FINAL
    arcs, ends = table[~is_final], table[is_final]
    columns = (*arcs[:, :3].T.astype(np.uint32, order="C"), arcs[:, 3].astype(np.float64))
    num_states = int(table[:, :2].max()) + 1
    alpha = np.empty((len(scores) + 1, num_states))
    alpha[0] = -np.inf
    alpha[0, 0] = 0.0
    scratch = np.empty(num_states)
    _forward(columns, scores, alpha, scratch)
    end_states = ends[:, 0].astype(np.int64)
    end_scores = alpha[-1, end_states] + ends[:, 3]
    total = float(np.logaddexp.reduce(end_scores))
    if math.isfinite(total):
        posterior = np.zeros(num_states)
        posterior[end_states] = np.exp(end_scores - total)
        _backward(columns, scores, alpha, posterior, scratch, occupancy)
    return total
