"""The differentiable log-likelihood of scores under graphs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn.utils.rnn import pad_sequence

from espnet_ext.lfmmi.engines import load_engine
from espnet_ext.lfmmi.engines.batch import GraphTables, Scores
from espnet_ext.lfmmi.graph import Graph


def log_likelihood(
    graph: Graph | Sequence[Graph],
    scores: Tensor,
    lengths: Tensor | Sequence[int],
    engine: str = "native",
    leak: float = 0.0,
) -> Tensor:
    """Sum over all paths from the start state to a final state, without pruning.

    Args:
        graph: one graph for all utterances, or one for each.
        scores: (B, T, P) log-domain scores. Frames past an utterance's length are ignored.
        lengths: (B,) in any order.
        engine: "native" or "k2".
        leak: the leaky-HMM coefficient of Povey et al. (2016); see `Graph.with_leak`.

    Returns:
        (B,) log-likelihoods. An utterance that no path fits gets -inf and a zero gradient.

    Example:
        >>> graph = Graph.from_text("0 0 1 1\\n0 0 2 2\\n0")
        >>> log_likelihood(graph, torch.zeros(1, 3, 2), [3]).exp().round()
        tensor([8.])
    """
    lengths = torch.as_tensor(lengths).cpu()
    _check(graph, scores, lengths, leak)
    exact = scores if scores.dtype == torch.float64 else scores.float()
    if len(lengths) == 0:
        return exact.sum((1, 2))
    rows = exact.detach().contiguous().flatten(0, 1)
    batch = Scores(rows, torch.arange(len(lengths)) * scores.shape[1], lengths.long())
    if isinstance(graph, Graph):
        result = load_engine(engine).shared_graph(graph, batch, leak)
    else:
        tables = [torch.from_numpy(each.with_leak(leak).table) for each in graph]
        padded = pad_sequence(tables, batch_first=True).to(rows.device)
        sizes = torch.tensor([len(table) for table in tables], device=rows.device)
        result = load_engine(engine).own_graphs(GraphTables(padded, sizes), batch)
    return _KnownGradient.apply(exact, result.log_likelihood, result.occupancy.view_as(exact))


def _check(graph: Graph | Sequence[Graph], scores: Tensor, lengths: Tensor, leak: float) -> None:
    if scores.ndim != 3 or lengths.shape != scores.shape[:1]:
        raise ValueError(
            f"expected scores (B, T, P) and lengths (B,), got {tuple(scores.shape)} "
            f"and {tuple(lengths.shape)}"
        )
    if ((lengths < 0) | (lengths > scores.shape[1]) | (lengths != lengths.long())).any():
        raise ValueError(f"lengths must be whole numbers from 0 to {scores.shape[1]}: {lengths}")
    if not isinstance(graph, Graph) and len(graph) != len(scores):
        raise ValueError(f"got {len(graph)} graphs for {len(scores)} utterances")
    for each in [graph] if isinstance(graph, Graph) else graph:
        if each.num_pdfs > scores.shape[2]:
            raise ValueError(f"the graph has {each.num_pdfs} pdfs, the scores {scores.shape[2]}")
    if not 0 <= leak <= 1:
        raise ValueError(f"leak must be from 0 to 1, got {leak}")


class _KnownGradient(torch.autograd.Function):
    """Forward-backward yields the gradient along with the value; this hands both to autograd."""

    @staticmethod
    def forward(context: Any, scores: Tensor, totals: Tensor, occupancy: Tensor) -> Tensor:
        totals = totals.to(scores.dtype, copy=True)
        context.save_for_backward(occupancy, totals.isneginf())
        return totals

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        occupancy, impossible = context.saved_tensors
        return occupancy * gradient.masked_fill(impossible, 0)[:, None, None], None, None
