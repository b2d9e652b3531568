"""What the benchmarks do with k2, whose environment may have an older Python, torch and numpy."""

from __future__ import annotations

import pickle
import sys
from collections.abc import Callable

import numpy as np
import torch

from benchmarks.measure import Measured, measure
from espnet_ext.lfmmi import Graph, log_likelihood

BATCH, FRAMES = 32, 150
Objective = Callable[[torch.Tensor], torch.Tensor]


def objective(graph_text: str, engine: str) -> tuple[Measured, list[float]]:
    """A forward and backward pass, and the totals of a small batch without pruning."""
    graph = Graph.from_text(graph_text)
    pruned, exact = (_objective(graph, engine, beam) for beam in (10.0, 1e9))
    values = np.random.default_rng(0).standard_normal((BATCH, FRAMES, graph.num_pdfs), np.float32)

    def forward_backward(function: Objective, batch: np.ndarray) -> list[float]:
        totals = function(torch.from_numpy(batch).requires_grad_())
        totals.sum().backward()
        return totals.tolist()

    unpruned = forward_backward(exact, values[:2, :20])  # also loads the kernels
    return measure(lambda: forward_backward(pruned, values)), unpruned


def search(graph_text: str, scores: list[list[list[float]]], beam: float, most: int) -> Measured:
    from espnet_ext.lfmmi.engines.k2_search import K2Search

    k2_search, arrays = K2Search(graph_text, 20), [np.array(x, np.float32) for x in scores]
    k2_search(arrays[0], 0.0, beam, most)  # prepares the graph
    return measure(lambda: [k2_search(each, 0.0, beam, most) for each in arrays])


def _objective(graph: Graph, engine: str, beam: float) -> Objective:
    """k2 as icefall's MMI loss calls it."""
    if engine == "native":
        return lambda x: log_likelihood(graph, x, [x.shape[1]] * len(x))
    import k2

    from espnet_ext.lfmmi.engines.k2 import to_fsa

    fsa = k2.create_fsa_vec([to_fsa(graph.table)])

    def totals(scores: torch.Tensor) -> torch.Tensor:
        segments = torch.tensor([[i, 0, scores.shape[1]] for i in range(len(scores))]).int()
        dense = k2.DenseFsaVec(torch.nn.functional.pad(scores, (1, 0)), segments)
        fsas = k2.index_fsa(fsa, torch.zeros(len(scores), dtype=torch.int32))
        lattices = k2.intersect_dense(fsas, dense, output_beam=beam)
        return lattices.get_tot_scores(use_double_scores=True, log_semiring=True)

    return totals


if __name__ == "__main__":
    pickle.dump(globals()[sys.argv[1]](*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
