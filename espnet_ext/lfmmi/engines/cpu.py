"""The native engine on a CPU: the scaled kernel where it proves itself exact, else logarithms."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import torch

from espnet_ext.lfmmi.engines import GraphTables, Posteriors, Scores, log_domain, scaled
from espnet_ext.lfmmi.engines.lanes import LANES
from espnet_ext.lfmmi.graph import Graph

_MAX_FLOOR_SHARE = 1e-7
Task = TypeVar("Task")


def shared_graph(graph: Graph, scores: Scores, leak: float) -> Posteriors:
    if scores.rows.dtype == torch.float32:
        result, unproven = _run_scaled(scaled.scale_graph(graph, leak), scores)
    else:
        result, unproven = _blank(scores), list(range(len(scores.lengths)))
    if unproven:
        _run_log_domain(dict.fromkeys(unproven, graph.with_leak(leak).table), scores, result)
    return result


def own_graphs(graphs: GraphTables, scores: Scores) -> Posteriors:
    # A numerator's states differ by thousands of nats, which no rescaling can hold.
    padded = graphs.tables.numpy()
    tables = {index: padded[index, :size] for index, size in enumerate(graphs.lengths.tolist())}
    result = _blank(scores)
    _run_log_domain(tables, scores, result)
    return result


def _blank(scores: Scores) -> Posteriors:
    totals = torch.empty(len(scores.lengths), dtype=torch.float64)
    return Posteriors(totals, torch.zeros_like(scores.rows))


def _run_scaled(graph: scaled.ScaledGraph, scores: Scores) -> tuple[Posteriors, list[int]]:
    """Also list the utterances whose result cannot be trusted."""
    peak = scores.rows.amax(1, keepdim=True)
    occupancy = (scores.rows - peak).clamp_(min=scaled.MIN_LOG_EMISSION).exp_()
    rows, starts, lengths = occupancy.numpy(), scores.starts.numpy(), scores.lengths.numpy()
    totals, floor_share = np.empty(len(lengths)), np.empty(len(lengths))

    def run(block: np.ndarray) -> None:
        totals[block], floor_share[block] = scaled.forward_backward(
            graph, rows, starts[block], lengths[block]
        )

    longest_first = np.argsort(-lengths, kind="stable")
    _in_threads(run, [longest_first[at : at + LANES] for at in range(0, len(lengths), LANES)])
    is_padding, peaks = np.ones(len(rows), bool), peak.numpy()
    for index, start in enumerate(starts):
        span = slice(start, start + lengths[index])
        totals[index] += peaks[span].sum(dtype=np.float64)
        is_padding[span] = False
    rows[is_padding] = 0
    proven = (floor_share < _MAX_FLOOR_SHARE) & np.isfinite(totals)
    return Posteriors(torch.from_numpy(totals), occupancy), np.flatnonzero(~proven).tolist()


def _run_log_domain(tables: dict[int, np.ndarray], scores: Scores, result: Posteriors) -> None:
    rows, starts, lengths = (tensor.numpy() for tensor in scores)
    totals, occupancy = (tensor.numpy() for tensor in result)

    def run(index: int) -> None:
        span = slice(starts[index], starts[index] + lengths[index])
        totals[index] = log_domain.forward_backward(tables[index], rows[span], occupancy[span])

    _in_threads(run, sorted(tables, key=lambda index: -lengths[index]))


def _in_threads(function: Callable[[Task], None], tasks: Sequence[Task]) -> None:
    # Plain threads over kernels that release the GIL: numba's own pools do not survive a fork.
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        list(pool.map(function, tasks))
