"""The native engine: numba kernels on a CPU, Triton kernels on a GPU."""

from __future__ import annotations

import importlib
from typing import cast

from espnet_ext.lfmmi.engines import Engine, GraphTables, Posteriors, Scores
from espnet_ext.lfmmi.graph import Graph


def shared_graph(graph: Graph, scores: Scores, leak: float) -> Posteriors:
    return _kernels(scores).shared_graph(graph, scores, leak)


def own_graphs(graphs: GraphTables, scores: Scores) -> Posteriors:
    return _kernels(scores).own_graphs(graphs, scores)


def _kernels(scores: Scores) -> Engine:
    device = "gpu" if scores.rows.is_cuda else "cpu"
    return cast(Engine, importlib.import_module(f"{__package__}.{device}"))
