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
        graph = k2.Fsa.from_openfst(openfst_text, acceptor=False)
        # k2 would take an epsilon for its blank, and spend a frame on it.
        graph = k2.connect(k2.remove_epsilon(k2.connect(graph)))
        self._graph = k2.create_fsa_vec([k2.arc_sort(graph)])
        self._min_active = min_active

    def __call__(self, scores: np.ndarray, beam: float, max_active: int) -> list[int]:
        """(T, P) scores -> the words of the best path."""
        dense = dense_scores([torch.from_numpy(scores)])
        lattice = k2.intersect_dense_pruned(
            self._graph, dense, beam, _OUTPUT_BEAM, self._min_active, max_active
        )
        labels = k2.shortest_path(lattice, use_double_scores=True).aux_labels
        flat = labels if isinstance(labels, torch.Tensor) else labels.values
        return flat[flat > 0].tolist()
