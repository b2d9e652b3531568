"""The forward-backward algorithm on a row of HMM states, some runs of which may be left out."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
from numba import njit

# All three keep clear of slow denormal numbers.
_NEGLIGIBLE, _LEAST_LOG_WEIGHT, _LEAST_SHARE = 1e-250, -60.0, 1e-6


class StateChain(NamedTuple):
    """A state stays or leads to the next. One that follows an optional run has a shortcut too.

    Attributes:
        pdfs: (S,) what each state emits.
        shortcuts: (S + 1,) the number of states that may be left out just before each state, and
            before the end.
    """

    pdfs: np.ndarray
    shortcuts: np.ndarray

    @classmethod
    def of(cls, runs: Iterable[tuple[Sequence[int], bool]]) -> Self:
        """From the pdfs of each run, and whether it is optional. No two optional runs may touch."""
        pdfs, shortcuts = list[int](), [0]
        for own, is_optional in runs:
            pdfs += own
            shortcuts += [0] * (len(own) - 1) + [len(own) if is_optional else 0]
        return cls(np.array(pdfs), np.array(shortcuts))

    def occupancy(self, log_weights: np.ndarray, columns: np.ndarray) -> np.ndarray | None:
        """(T, S): the posterior of each state at each frame, or None if no path has T frames.

        `columns` (S,) say where each state finds its weights in `log_weights` (T, U).
        """
        if not len(log_weights):
            return None
        weights = np.exp((log_weights - log_weights.max(1, keepdims=True)).clip(_LEAST_LOG_WEIGHT))
        result = np.zeros((len(weights), len(columns)))
        return result if _forward_backward(weights, columns, self.shortcuts, result) else None

    @staticmethod
    def by_column(occupancy: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """(T, S) -> (T, U), summed over the states that share a column."""
        return _summed(occupancy, columns)


@njit(cache=True, nogil=True)
def _summed(occupancy: np.ndarray, columns: np.ndarray) -> np.ndarray:
    result = np.zeros((len(occupancy), columns.max() + 1), np.float32)
    for time in range(len(occupancy)):
        for state in range(len(columns)):
            if occupancy[time, state] > _LEAST_SHARE:
                result[time, columns[state]] += occupancy[time, state]
    return result


@njit(cache=True, nogil=True)
def _forward_backward(
    weights: np.ndarray, columns: np.ndarray, shortcuts: np.ndarray, result: np.ndarray
) -> bool:
    frames, states = result.shape
    before = np.zeros(states + 1)  # the entry s + 1 is state s, and the first is the start
    before[0] = 1
    for time in range(frames):
        row = result[time]
        for state in range(states):
            arriving = before[state] + before[state + 1]
            if shortcuts[state]:
                arriving += before[state - shortcuts[state]]
            row[state] = arriving * weights[time, columns[state]]
        if not _normalise(row):
            return False
        before[0], before[1:] = 0, row

    after = np.zeros(states + 1)  # what follows each state's emission, and the end last
    after[states] = 1
    leaving = np.zeros(states)
    for time in range(frames - 1, -1, -1):
        for state in range(states):
            leaving[state] = after[state] + after[state + 1]
        for state in range(states + 1):
            if 0 < shortcuts[state] < state:
                leaving[state - shortcuts[state] - 1] += after[state]
        for state in range(states):
            # Only what the forward pass reached counts, or it could vanish in the scaling.
            weight = weights[time, columns[state]] if result[time, state] else 0.0
            after[state] = leaving[state] * weight
            result[time, state] *= leaving[state]
        after[states] = 0
        if not (_normalise(result[time]) and _normalise(after)):
            return False
    return True


@njit(cache=True, nogil=True)
def _normalise(values: np.ndarray) -> bool:
    total = values.sum()
    if not total > _NEGLIGIBLE:
        return False
    factor = 1 / total
    for index in range(len(values)):
        share = values[index] * factor
        values[index] = share if share > _NEGLIGIBLE else 0
    return True
