"""The native engine: the scaled kernel wherever it proves itself exact, else float64 logarithms.

Both exist in numba for CPUs and in Triton for GPUs.
"""

from __future__ import annotations

import importlib
from typing import Protocol, cast

import torch
from torch import Tensor

from espnet_ext.lfmmi.engines.batch import GraphTables, Posteriors, Scores
from espnet_ext.lfmmi.engines.scaled_graph import MIN_LOG_EMISSION, ScaledGraph, scale_graph
from espnet_ext.lfmmi.graph import Graph

_MAX_FLOOR_SHARE = 1e-7


class Kernels(Protocol):
    def run_scaled(self, graph: ScaledGraph, emissions: Scores) -> tuple[Tensor, Tensor]:
        """Turn probabilities of at most 1 into occupancies, in place.

        Returns (B,) log-likelihoods, and (B,) the share of each that is owed to floors.
        """

    def run_log_domain(self, graphs: GraphTables, scores: Scores, occupancy: Tensor) -> Tensor:
        """Add to (N, P) `occupancy`, and return (B,) log-likelihoods."""


def shared_graph(graph: Graph, scores: Scores, leak: float) -> Posteriors:
    if scores.rows.dtype != torch.float32 or len(graph.pdf) == 0:
        return own_graphs(_repeated(graph.with_leak(leak), scores), scores)
    scaled = scale_graph(graph, leak)
    peaks = scores.rows.amax(1)
    occupancy = (scores.rows - peaks[:, None]).clamp_(min=MIN_LOG_EMISSION).exp_()
    totals, floor_share = kernels_for(scores).run_scaled(scaled, scores._replace(rows=occupancy))
    totals += scores.utterance_sums(peaks.double() + scaled.arc_offset) + scaled.final_offset
    proven = ((floor_share < _MAX_FLOOR_SHARE) & totals.isfinite()).cpu()
    kept = scores.select(proven)
    if kept.lengths.sum() < len(occupancy):
        occupancy[(kept.owners() == len(kept.lengths)).nonzero()[:, 0]] = 0
    if not proven.all():
        rest = scores.select(~proven)
        totals[~proven] = _log_domain(_repeated(graph.with_leak(leak), rest), rest, occupancy)
    return Posteriors(totals, occupancy)


def own_graphs(graphs: GraphTables, scores: Scores) -> Posteriors:
    # A numerator's states differ by thousands of nats, which no rescaling can hold.
    occupancy = torch.zeros_like(scores.rows)
    return Posteriors(_log_domain(graphs, scores, occupancy), occupancy)


def kernels_for(scores: Scores) -> Kernels:
    device = "gpu" if scores.rows.is_cuda else "cpu"
    return cast(Kernels, importlib.import_module(f"espnet_ext.lfmmi.engines.{device}"))


def _log_domain(graphs: GraphTables, scores: Scores, occupancy: Tensor) -> Tensor:
    return scores.with_nans(kernels_for(scores).run_log_domain(graphs, scores, occupancy))


def _repeated(graph: Graph, scores: Scores) -> GraphTables:
    table, batch = torch.from_numpy(graph.table).to(scores.rows.device), len(scores.lengths)
    sizes = torch.full((batch,), len(table), device=table.device)
    return GraphTables(table.expand(batch, -1, -1), sizes)
