"""The best distinct word sequences among the paths that the beam keeps.

A backward pass finds each token's cost to the end. With that exact estimate, an A* search meets
the sequences in order, and visits nothing that is worse than the last one wanted.
"""

import heapq
from typing import Any

import numpy as np
from numba import njit

from espnet_ext.lfmmi.search_graph import SearchGraph
from espnet_ext.lfmmi.viterbi import TokenPassing

_kernel = njit(nogil=True, cache=True)


def best_sequences(
    graph: SearchGraph, costs: np.ndarray, penalty: float, beam: float, max_active: int, count: int
) -> list[tuple[list[int], float]]:
    """Up to `count` of (labels, cost), best first. Each is within `beam` of the first."""
    search = TokenPassing(graph, costs, penalty, beam, max_active)
    tokens = [search.advance(frame).copy() for frame in range(len(costs) + 1)]
    if not np.isfinite(graph.final[tokens[-1]]).any():
        return [(search.best_path().labels, 0.0)]
    firsts = np.cumsum([0, *map(len, tokens)])
    inputs = graph, search.frames, float(penalty)
    prefixes, ends = _a_star(*inputs, np.concatenate(tokens), firsts, float(beam), count)
    found = []
    for prefix, cost in ends:
        labels = []
        while prefix:
            prefix, label = prefixes[prefix]
            labels.append(label)
        found.append((labels[::-1], cost))
    return found


@_kernel
def _costs_to_end(
    graph: SearchGraph, frames: np.ndarray, penalty: float, tokens: np.ndarray, firsts: np.ndarray
) -> Any:
    """{frame * states + state: cost}, for the tokens that lead to a final state."""
    arcs, bounds, size = graph.arcs, graph.bounds, len(graph.final)
    found, now, later = {-1: 0.0}, np.full(size, np.inf), np.full(size, np.inf)
    for frame in range(len(frames), -1, -1):
        states = tokens[firsts[frame] : firsts[frame + 1]]
        if frame == len(frames):
            now[states] = graph.final[states]
        else:
            for state in states:
                for position in range(bounds[2 * state + 1], bounds[2 * state + 2]):
                    arc = arcs[position]
                    step = arc.cost + frames[frame, arc.input - 1] + penalty * (arc.output > 0)
                    now[state] = min(now[state], step + later[arc.target])
            later[tokens[firsts[frame + 1] : firsts[frame + 2]]] = np.inf
        again = True
        while again:
            again = False
            for state in states[::-1]:
                for position in range(bounds[2 * state], bounds[2 * state + 1]):
                    arc = arcs[position]
                    total = arc.cost + penalty * (arc.output > 0) + now[arc.target]
                    if total < now[state]:
                        now[state], again = total, True
        for state in states:
            if now[state] < np.inf:
                found[frame * size + state] = now[state]
        now, later = later, now
    return found


@_kernel
def _a_star(
    graph: SearchGraph,
    frames: np.ndarray,
    penalty: float,
    tokens: np.ndarray,
    firsts: np.ndarray,
    beam: float,
    count: int,
) -> tuple[list[tuple[int, int]], list[tuple[int, float]]]:
    """A tree of (parent, label), and the (node, cost) of each finished sequence."""
    to_end, size = _costs_to_end(graph, frames, penalty, tokens, firsts), len(graph.final)
    prefixes, numbers, ends = [(0, 0)], {(0, 0): 0}, [(0, 0.0)][:0]
    best, finished = to_end[graph.start], -1
    queue, seen = [(best, graph.start, 0)], {(finished, -1)}  # estimate, token, prefix
    while queue and len(ends) < count:
        estimate, token, prefix = heapq.heappop(queue)
        if (token, prefix) in seen:
            continue
        seen.add((token, prefix))
        if token == finished:
            ends.append((prefix, estimate))
            continue
        (frame, state), cost = divmod(token, size), estimate - to_end[token]
        is_last = frame == len(frames)
        if is_last and cost + graph.final[state] <= best + beam:
            heapq.heappush(queue, (cost + graph.final[state], finished, prefix))
        for position in range(graph.bounds[2 * state], graph.bounds[2 * state + 2 - is_last]):
            arc = graph.arcs[position]
            target = (frame + (arc.input > 0)) * size + arc.target
            total = cost + arc.cost + penalty * (arc.output > 0) + to_end.get(target, np.inf)
            total += frames[frame, arc.input - 1] if arc.input else 0.0
            if total <= best + beam:
                longer, label = prefix, arc.output + 0  # as 64 bits
                if label:
                    longer = numbers.setdefault((prefix, label), len(prefixes))
                    if longer == len(prefixes):
                        prefixes.append((prefix, label))
                heapq.heappush(queue, (total, target, longer))
    return prefixes, ends
