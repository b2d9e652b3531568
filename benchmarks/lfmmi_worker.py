"""One side of the lfmmi benchmark, in a process of its own so that its memory can be read."""

from __future__ import annotations

import ctypes
import json
import re
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from benchmarks.report import median_seconds
from espnet_ext import __version__
from espnet_ext.lfmmi import Graph, log_likelihood

BATCH, FRAMES = 32, 150
Objective = Callable[[torch.Tensor], torch.Tensor]


def native_objective(graph: Graph) -> tuple[Objective, str]:
    return lambda x: log_likelihood(graph, x, [x.shape[1]] * len(x)), __version__


def k2_objective(graph: Graph, beam: float = 10.0) -> tuple[Objective, str]:
    """As icefall's MMI loss calls it, with an output beam of 10."""
    import _k2
    import k2

    from espnet_ext.lfmmi.engines.k2 import to_fsa

    fsa = k2.create_fsa_vec([to_fsa(graph.table)])

    def objective(scores: torch.Tensor) -> torch.Tensor:
        segments = torch.tensor([[i, 0, scores.shape[1]] for i in range(len(scores))]).int()
        dense = k2.DenseFsaVec(torch.nn.functional.pad(scores, (1, 0)), segments)
        fsas = k2.index_fsa(fsa, torch.zeros(len(scores), dtype=torch.int32))
        lattices = k2.intersect_dense(fsas, dense, output_beam=beam)
        return lattices.get_tot_scores(use_double_scores=True, log_semiring=True)

    return objective, _k2.version.__version__


def megabytes(field: str) -> float:
    status = Path("/proc/self/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) / 1024


def main(engine: str, graph_file: str) -> None:
    graph = Graph.from_text(Path(graph_file).read_text())
    objective, version = (k2_objective if engine == "k2" else native_objective)(graph)
    values = np.random.default_rng(0).standard_normal((BATCH, FRAMES, graph.num_pdfs), np.float32)
    totals: list[float] = []

    def forward_backward(batch: np.ndarray = values) -> None:
        result = objective(torch.from_numpy(batch).requires_grad_())
        result.sum().backward()
        totals[:] = result.tolist()

    sample = values[:2, :20]
    forward_backward(sample)  # loads the kernels
    exact = k2_objective(graph, beam=1e9)[0] if engine == "k2" else objective
    unpruned = exact(torch.from_numpy(sample)).tolist()
    ctypes.CDLL(None).malloc_trim(0)  # so that freed memory cannot hide what the pass needs
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = megabytes("VmRSS")
    forward_backward()
    peak = megabytes("VmHWM") - before
    seconds = median_seconds(forward_backward, 1 if engine == "k2" else 9)
    measured = {"seconds": seconds, "megabytes": peak, "version": version}
    print(json.dumps({**measured, "totals": totals, "unpruned": unpruned}))


if __name__ == "__main__":
    main(*sys.argv[1:])
