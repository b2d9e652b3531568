"""The denominator's forward and backward pass on one CPU thread, against k2."""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.language import GRAPH_SIZES, make_language
from benchmarks.report import Comparison
from espnet_ext.files import read_text
from espnet_ext.lfmmi.graph import Graph

_ROOT = Path(__file__).resolve().parents[1]


def compare() -> Iterator[Comparison]:
    graphs = {size: make_language(size)[0].denominator() for size in GRAPH_SIZES}
    if "KALDI_DEN_FST" in os.environ:
        graphs["kaldi"] = read_text(Path(os.environ["KALDI_DEN_FST"]))
    k2_python = _k2_python()
    for size, text in graphs.items():
        ours, k2 = _measure(sys.executable, "native", text), _measure(k2_python, "k2", text)
        np.testing.assert_allclose(ours["unpruned"], k2["unpruned"], atol=1e-4)
        shortfall = np.array(ours["totals"]) - np.array(k2["totals"])
        np.testing.assert_array_less(-1e-3, shortfall)  # pruning can only lose paths
        graph = Graph.from_text(text)
        yield Comparison(
            f"lfmmi/{size}",
            f"k2 {k2['version']}",
            ours["seconds"],
            k2["seconds"],
            f"{graph.num_states} states, {len(graph.pdf)} arcs, {graph.num_pdfs} pdfs. Memory "
            f"{ours['megabytes']:.0f} MB against {k2['megabytes']:.0f} MB. Pruning costs k2 up to "
            f"{shortfall.max():.2f} nats",
        )


def _k2_python() -> str:
    if importlib.util.find_spec("k2"):
        return sys.executable
    return subprocess.check_output([_ROOT / "tools/make_k2_venv.sh"], text=True).strip()


def _measure(python: str, engine: str, graph: str) -> dict[str, Any]:
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(graph)
        file.flush()
        command = [python, "-m", "benchmarks.lfmmi_worker", engine, file.name]
        environment = os.environ | {"OMP_NUM_THREADS": "1"}
        return json.loads(subprocess.check_output(command, cwd=_ROOT, env=environment))
