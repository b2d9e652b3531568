"""Token passing with the pruning of Kaldi's FasterDecoder, on arrays instead of a hash table."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from espnet_ext.config import require
from espnet_ext.lfmmi.search_graph import SearchGraph

MIN_ACTIVE = 20
_BEAM_SLACK = 0.5
_FIRST_HISTORY_ROWS = 1 << 16
_kernel = njit(nogil=True, cache=True)


class BestPath(NamedTuple):
    labels: list[int]
    frames: list[int]  # at which each label's arc was taken
    is_complete: bool  # false if no path reached a final state


class _Tokens(NamedTuple):
    """The best way into each state at one frame. The first entries of `states` are reached."""

    cost: np.ndarray  # (S,), infinite for the others
    link: np.ndarray  # (S,) the token's last row in the history
    states: np.ndarray


class TokenPassing:
    """`costs` are (T, P) negated scores, and `penalty` is added for each output label."""

    def __init__(
        self, graph: SearchGraph, costs: np.ndarray, penalty: float, beam: float, max_active: int
    ) -> None:
        require(costs.shape[1] >= graph.num_pdfs, "the graph has more pdfs than the network")
        self.graph, self.frames = graph, np.ascontiguousarray(costs, np.float32)
        self._settings = np.float32(penalty), np.float32(beam), max_active
        size = len(graph.final)
        self._tokens = [  # of even frames, and of odd ones
            _Tokens(np.full(size, np.inf, np.float32), *np.zeros((2, size), np.int32))
            for _ in range(2)
        ]
        self._tokens[0].cost[graph.start], self._tokens[0].states[0] = 0, graph.start
        self._history = np.zeros((_FIRST_HISTORY_ROWS, 3), np.int32)  # previous row, label, frame
        self._progress = np.array([0, 1, 1])  # frames done, tokens, history rows

    def advance(self, end: int) -> np.ndarray:
        """Go on until `end` frames are read. The states that have a token, until the next call."""
        progress, inputs = self._progress, (self.graph, self.frames[:end], *self._settings)
        # The kernel returns when the history may fill up, and goes on once there is room.
        while needed := _search(*inputs, *self._tokens, self._history, progress):
            self._history, progress[2] = _pruned(
                self._history, progress[2], self._tokens[progress[0] % 2], progress[1], needed
            )
        return self._tokens[progress[0] % 2].states[: progress[1]]

    def best_path(self) -> BestPath:
        states = self.advance(len(self.frames))
        if not len(states):
            return BestPath([], [], False)
        last, history = self._tokens[len(self.frames) % 2], self._history
        totals = last.cost[states] + self.graph.final[states]
        is_complete = bool(totals.min() < np.inf)
        row = last.link[states[(totals if is_complete else last.cost[states]).argmin()]]
        rows = []
        while row:
            rows.append(row)
            row = history[row, 0]
        _, labels, frames = history[rows[::-1]].T.tolist()
        return BestPath(labels, frames, is_complete)


def best_path(
    graph: SearchGraph, costs: np.ndarray, penalty: float, beam: float, max_active: int
) -> BestPath:
    return TokenPassing(graph, costs, penalty, beam, max_active).best_path()


def _pruned(
    history: np.ndarray, used: int, tokens: _Tokens, count: int, needed: int
) -> tuple[np.ndarray, int]:
    """Drop the rows that no token leads back to, so that long recordings take little memory."""
    states = tokens.states[:count]
    alive = np.zeros(used, bool)
    alive[0] = alive[tokens.link[states]] = True
    _mark_ancestors(history, alive)
    renumbered = np.cumsum(alive, dtype=np.int32) - 1
    kept = history[:used][alive]
    kept[:, 0] = renumbered[kept[:, 0]]
    tokens.link[states] = renumbered[tokens.link[states]]
    room = max(len(history), 2 * (len(kept) + needed)) - len(kept)
    return np.pad(kept, ((0, room), (0, 0))), len(kept)


@_kernel
def _mark_ancestors(history: np.ndarray, alive: np.ndarray) -> None:
    for row in range(len(alive) - 1, 0, -1):
        if alive[row]:
            alive[history[row, 0]] = True


@_kernel
def _search(
    graph: SearchGraph,
    frames: np.ndarray,
    penalty: float,
    beam: float,
    max_active: int,
    even: _Tokens,
    odd: _Tokens,
    history: np.ndarray,
    progress: np.ndarray,
) -> int:
    """Return 0 when done, else the number of free history rows that it needs."""
    arcs, bounds = graph.arcs, graph.bounds
    frame, count, used = progress
    while count:
        cost, link, states = odd if frame % 2 else even
        next_cost, next_link, next_states = even if frame % 2 else odd
        best, cutoff, width = _cutoff(cost, states, count, beam, max_active)

        # Epsilon arcs. A state that improves behind the cursor makes it go round again.
        again = True
        while again:
            again, index = False, 0
            while index < count:
                state = states[index]
                index += 1
                first, end = bounds[2 * state], bounds[2 * state + 1]
                if used + end - first > len(history):
                    progress[0], progress[1], progress[2] = frame, count, used
                    return end - first
                for position in range(first, end):
                    arc = arcs[position]
                    total = cost[state] + arc.cost + (penalty if arc.output else np.float32(0))
                    if total <= cutoff and total < cost[arc.target]:
                        if cost[arc.target] == np.inf:
                            states[count] = arc.target
                            count += 1
                        else:
                            again = True
                        cost[arc.target], link[arc.target] = total, link[state]
                        if arc.output:
                            history[used] = link[state], arc.output, np.int32(frame)
                            link[arc.target] = used
                            used += 1
        if frame == len(frames):
            break

        needed = 0
        for index in range(count):
            needed += bounds[2 * states[index] + 2] - bounds[2 * states[index] + 1]
        if used + needed > len(history):
            progress[0], progress[1], progress[2] = frame, count, used
            return needed

        # Arcs with a pdf. The best token goes first, as it sets a tight limit for the others.
        states[0], states[best] = states[best], states[0]
        row, limit, reached = frames[frame], np.float32(np.inf), 0
        floor = cost[states[0]]  # taken out, so that float32 stays precise
        for index in range(count):
            state = states[index]
            own, cost[state] = cost[state], np.inf
            if own > cutoff:
                continue
            own -= floor
            for position in range(bounds[2 * state + 1], bounds[2 * state + 2]):
                arc = arcs[position]
                total = own + arc.cost + row[arc.input - 1]
                total += penalty if arc.output else np.float32(0)
                if total < limit and total < next_cost[arc.target]:
                    limit = min(limit, total + width)
                    if next_cost[arc.target] == np.inf:
                        next_states[reached] = arc.target
                        reached += 1
                    next_cost[arc.target], next_link[arc.target] = total, link[state]
                    if arc.output:
                        history[used] = link[state], arc.output, np.int32(frame)
                        next_link[arc.target] = used
                        used += 1
        frame, count = frame + 1, reached
    progress[0], progress[1], progress[2] = frame, count, used
    return 0


@_kernel
def _cutoff(
    cost: np.ndarray, states: np.ndarray, count: int, beam: float, max_active: int
) -> tuple[int, Any, Any]:
    """The best token's index, the highest cost that is kept, and the beam that this amounts to."""
    values = np.empty(count, np.float32)
    best = inside = 0
    for index in range(count):
        values[index] = cost[states[index]]
        best = index if values[index] < values[best] else best
    lowest = values[best]
    for value in values:
        inside += value <= lowest + beam
    if MIN_ACTIVE <= inside <= max_active:
        return best, lowest + beam, beam
    rank = max_active if inside > max_active else MIN_ACTIVE
    cutoff = np.partition(values, rank)[rank] if rank < count else np.float32(np.inf)
    return best, cutoff, cutoff - lowest + np.float32(_BEAM_SLACK)
