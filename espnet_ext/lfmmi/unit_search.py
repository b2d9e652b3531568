"""The best sequence of units through a graph over pdfs."""

import numpy as np

from espnet_ext.lfmmi.graph import FINAL, Graph
from espnet_ext.lfmmi.search_graph import SearchGraph
from espnet_ext.lfmmi.topology import compile_fst
from espnet_ext.lfmmi.viterbi import best_path


class UnitSearch:
    """Unit u has the pdf 2u for its first frame. `beam` and `max_active` are as in Kaldi."""

    def __init__(self, graph: Graph, beam: float, max_active: int) -> None:
        rows: list[tuple[float, ...]] = []
        for *numbers, weight in graph.table.tolist():
            source, target, pdf = map(int, numbers)
            if pdf != FINAL:
                rows.append((source, target, pdf + 1, 0 if pdf % 2 else pdf // 2 + 1, -weight))
            elif weight > -np.inf:
                rows.append((source, -weight))
        rows.sort(key=lambda row: row[0])  # the start state comes first
        self._graph, self._pruning = SearchGraph.of(compile_fst(rows)), (beam, max_active)

    def __call__(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(T, P) scores -> (N,) units, and the frame at which each begins."""
        path = best_path(self._graph, -scores, 0.0, *self._pruning)
        return np.array(path.labels, int) - 1, np.array(path.frames, int)
