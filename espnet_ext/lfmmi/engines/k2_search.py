"""Graph decoding through k2."""

from __future__ import annotations

import k2
import numpy as np
import torch

from espnet_ext.lfmmi.engines.k2 import dense_scores

_OUTPUT_BEAM = 1.0  # only the best path is wanted


class K2Search:
    """Takes a transducer from pdf + 1 to words, as `fstprint` writes it."""

    def __init__(self, openfst_text: str, min_active: int) -> None:
        self._transducer = k2.Fsa.from_openfst(openfst_text, acceptor=False)
        self._min_active = min_active
        self._graphs: dict[float, k2.Fsa] = {}

    def __call__(
        self, scores: np.ndarray, word_penalty: float, beam: float, max_active: int
    ) -> list[int]:
        """(T, P) scores -> the words of the best path."""
        graph, dense = self._graph(word_penalty), dense_scores([torch.from_numpy(scores)])
        lattice = k2.intersect_dense_pruned(
            graph, dense, beam, _OUTPUT_BEAM, self._min_active, max_active
        )
        labels = k2.shortest_path(lattice, use_double_scores=True).aux_labels
        flat = labels if isinstance(labels, torch.Tensor) else labels.values
        return flat[flat > 0].tolist()

    def _graph(self, word_penalty: float) -> k2.Fsa:
        if word_penalty not in self._graphs:
            graph = self._transducer.clone()
            graph.scores = graph.scores - word_penalty * (graph.aux_labels > 0)
            # k2 would take an epsilon for its blank, and spend a frame on it.
            graph = k2.connect(k2.remove_epsilon(k2.connect(graph)))
            self._graphs[word_penalty] = k2.create_fsa_vec([k2.arc_sort(graph)])
        return self._graphs[word_penalty]
