"""A tiny forward and backward pass with a known answer."""

import math

import torch

from espnet_ext.errors import InputError
from espnet_ext.lfmmi.graph import Graph
from espnet_ext.lfmmi.likelihood import log_likelihood


def check_engine(engine: str, device: str) -> None:
    """Also compiles the native kernels, which are cached from then on."""
    # With any of three pdfs at every frame, the sum over paths factorises.
    graph = Graph.from_text("0 0 1 1\n0 0 2 2\n0 0 3 3\n0")
    for graphs in (graph, [graph]):
        scores = torch.arange(12.0, device=device).sin().view(1, 4, 3).requires_grad_()
        total = log_likelihood(graphs, scores, [4], engine).sum()
        total.backward()
        right = math.isclose(total.item(), scores.logsumexp(2).sum().item(), abs_tol=1e-4)
        if not (right and (scores.grad - scores.softmax(2)).abs().max() < 1e-4):  # type: ignore[operator]
            raise InputError(f"the {engine} engine computes a wrong result on {device}")
