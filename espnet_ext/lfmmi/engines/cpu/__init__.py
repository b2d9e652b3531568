"""The native engine's numba kernels, spread over torch's number of threads."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from espnet_ext.lfmmi.engines.batch import GraphTables, Scores
from espnet_ext.lfmmi.engines.cpu import log_domain, scaled
from espnet_ext.lfmmi.engines.cpu.lanes import LANES
from espnet_ext.lfmmi.engines.scaled_graph import ScaledGraph

Task = TypeVar("Task")


def run_scaled(graph: ScaledGraph, emissions: Scores) -> tuple[Tensor, Tensor]:
    rows, starts, lengths = (tensor.numpy() for tensor in emissions)
    totals, floor_share = np.empty(len(lengths)), np.empty(len(lengths))

    def run(block: np.ndarray) -> None:
        totals[block], floor_share[block] = scaled.forward_backward(
            graph, rows, starts[block], lengths[block]
        )

    longest_first = np.argsort(-lengths, kind="stable")
    _in_threads(run, [longest_first[at : at + LANES] for at in range(0, len(lengths), LANES)])
    return torch.from_numpy(totals), torch.from_numpy(floor_share)


def run_log_domain(graphs: GraphTables, scores: Scores, occupancy: Tensor) -> Tensor:
    tables, sizes = (tensor.numpy() for tensor in graphs)
    rows, output, spans = scores.rows.numpy(), occupancy.numpy(), scores.spans()
    totals = np.empty(len(spans))

    def run(index: int) -> None:
        table, span = tables[index, : sizes[index]], spans[index]
        totals[index] = log_domain.forward_backward(table, rows[span], output[span])

    _in_threads(run, scores.lengths.argsort(descending=True).tolist())
    return torch.from_numpy(totals)


def _in_threads(function: Callable[[Task], None], tasks: Sequence[Task]) -> None:
    if min(len(tasks), torch.get_num_threads()) < 2:
        for task in tasks:
            function(task)
        return
    # Plain threads over kernels that release the GIL: numba's own pools do not survive a fork.
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        list(pool.map(function, tasks))
