"""A graph as float32 probabilities, for the fast kernels.

They rescale at every frame, but underflow could still lose a path that matters later. So every
state gets a tiny floor at every frame, which makes the result an upper bound, and the kernels
measure the share of it that came from floors. A result is kept only if that share is negligible.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from espnet_ext.lfmmi.graph import Graph

FLOOR = 1e-30
MIN_LOG_EMISSION = -87.0  # far below the floor, and its exp is still a normal float32


class Arcs(NamedTuple):
    source: np.ndarray
    target: np.ndarray
    pdf: np.ndarray
    probability: np.ndarray


class ScaledGraph(NamedTuple):
    # Two orders, as neighbouring arcs that write to one state would wait for each other.
    by_source: Arcs
    by_target: Arcs
    final: np.ndarray
    landing: np.ndarray  # (S,) the probability of leaking to each state
    arc_offset: float  # taken out of the log weights, so that none is above 0
    final_offset: float


@lru_cache(maxsize=64)
def scale_graph(graph: Graph, leak: float) -> ScaledGraph:
    arc_offset, final_offset = (
        float(weights.max()) if np.isfinite(weights).any() else 0.0
        for weights in (graph.weight, graph.final)
    )
    columns = [column.astype(np.uint32) for column in (graph.source, graph.target, graph.pdf)]
    columns.append(np.exp(graph.weight - arc_offset).astype(np.float32))
    by_source, by_target = (
        Arcs(*(column[order] for column in columns))
        for order in (np.argsort(graph.source), np.argsort(graph.target))
    )
    landing = leak * graph.occupancy if leak else np.zeros(graph.num_states)
    final = np.exp(graph.final - final_offset)
    return ScaledGraph(
        by_source, by_target, final, landing.astype(np.float32), arc_offset, final_offset
    )
