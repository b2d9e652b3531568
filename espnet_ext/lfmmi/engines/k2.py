"""The objective through k2, unpruned. Labels stay pdf + 1, so k2's blank column goes unused."""

from __future__ import annotations

from functools import lru_cache

import k2
import numpy as np
import torch

from espnet_ext.lfmmi.engines.batch import GraphTables, Posteriors, Scores
from espnet_ext.lfmmi.graph import FINAL, Graph

_NO_PRUNING = 1e9
_MAX_LATTICE_SIZE = 2**31 - 1  # k2 would prune a lattice past its limits
_ARC_FRAMES_PER_CALL = 2e7  # about 2 GB of lattice


def shared_graph(graph: Graph, scores: Scores, leak: float) -> Posteriors:
    return _forward_backward([_leaky_fsa(graph, leak)] * len(scores.lengths), scores)


def own_graphs(graphs: GraphTables, scores: Scores) -> Posteriors:
    tables = graphs.tables.cpu().numpy()
    sizes = graphs.lengths.tolist()
    return _forward_backward([to_fsa(tables[i, :size]) for i, size in enumerate(sizes)], scores)


def to_fsa(table: np.ndarray) -> k2.Fsa:
    """Convert a `Graph.table`. k2 has one final state, entered by arcs labelled -1."""
    end = int(table[:, :2].max()) + 1
    table = table[np.argsort(table[:, 0], kind="stable")]
    arcs = np.empty(table.shape, np.int32)
    arcs[:, :3] = table[:, :3] + [0, 0, 1]
    arcs[table[:, 2] == FINAL, 1:3] = end, -1
    arcs[:, 3] = table[:, 3].astype(np.float32).view(np.int32)
    return k2.arc_sort(k2.Fsa(torch.from_numpy(arcs)))


def dense_scores(utterances: list[torch.Tensor]) -> k2.DenseFsaVec:
    """Wrap (T, P) matrices for k2, behind a blank column."""
    padded = torch.nn.utils.rnn.pad_sequence(utterances, batch_first=True).float()
    segments = [[index, 0, len(rows)] for index, rows in enumerate(utterances)]
    padded = torch.nn.functional.pad(padded, (1, 0))
    return k2.DenseFsaVec(padded, torch.tensor(segments, dtype=torch.int32))


@lru_cache(maxsize=64)
def _leaky_fsa(graph: Graph, leak: float) -> k2.Fsa:
    return to_fsa(graph.with_leak(leak).table)


def _forward_backward(fsas: list[k2.Fsa], scores: Scores) -> Posteriors:
    device = scores.rows.device
    all_spans = scores.spans()
    totals = torch.empty(len(fsas), dtype=torch.float64, device=device)
    occupancy = torch.zeros_like(scores.rows)
    lengths = scores.lengths.tolist()
    for index in (index for index, length in enumerate(lengths) if not length):
        source, _, label, _ = fsas[index].arcs.values().T  # k2 1.23 refuses empty utterances
        totals[index] = fsas[index].scores[(source == 0) & (label == -1)].sum()
    for group in _groups(fsas, lengths):
        spans = [all_spans[index] for index in group]
        with torch.enable_grad():
            inputs = [scores.rows[span].clone().requires_grad_() for span in spans]
            lattices = k2.intersect_dense(
                k2.create_fsa_vec([fsas[index] for index in group]).to(device),
                dense_scores(inputs),
                output_beam=_NO_PRUNING,
                max_states=_MAX_LATTICE_SIZE,
                max_arcs=_MAX_LATTICE_SIZE,
            )
            total = lattices.get_tot_scores(use_double_scores=True, log_semiring=True)
            possible = total.isfinite()
            if possible.any():
                total[possible].sum().backward()
        totals[group] = total.detach()
        for position in possible.nonzero().flatten().tolist():
            occupancy[spans[position]] = inputs[position].grad
    return Posteriors(scores.with_nans(totals), occupancy)


def _groups(fsas: list[k2.Fsa], lengths: list[int]) -> list[list[int]]:
    """Longest first, as k2 requires, and in groups whose lattices fit in memory."""
    groups: list[list[int]] = []
    size = _ARC_FRAMES_PER_CALL
    for index in sorted(np.flatnonzero(lengths).tolist(), key=lambda index: -lengths[index]):
        cost = fsas[index].num_arcs * lengths[index]
        if size + cost >= _ARC_FRAMES_PER_CALL:
            groups.append([])
            size = 0
        groups[-1].append(index)
        size += cost
    return groups
