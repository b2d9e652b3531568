"""The denominator's forward and backward pass on one CPU thread, against k2."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.comparison import Comparison, Row, attempt
from benchmarks.k2_worker import objective
from benchmarks.language import GRAPH_SIZES, make_language
from benchmarks.peers import with_k2
from espnet_ext.files import read_text
from espnet_ext.lfmmi.graph import Graph


def compare() -> Iterator[Row]:
    graphs = {size: make_language(size)[0].denominator() for size in GRAPH_SIZES}
    if "KALDI_DEN_FST" in os.environ:
        graphs["kaldi"] = read_text(Path(os.environ["KALDI_DEN_FST"]))
    for size, text in graphs.items():
        yield attempt(f"lfmmi/{size}", _against_k2, text)


def _against_k2(name: str, text: str) -> Comparison:
    (ours, exact), (k2, k2_exact) = objective(text, "native"), with_k2("objective", text, "k2")
    np.testing.assert_allclose(exact, k2_exact, atol=1e-4)
    shortfall = np.array(ours.result) - np.array(k2.result)
    np.testing.assert_array_less(-1e-3, shortfall)  # pruning can only lose paths
    graph = Graph.from_text(text)
    remark = f"{graph.num_states} states, {len(graph.pdf)} arcs, {graph.num_pdfs} pdfs. "
    remark += f"Pruning costs k2 up to {shortfall.max():.2f} nats"
    return Comparison(name, "k2", ours, k2, remark)
