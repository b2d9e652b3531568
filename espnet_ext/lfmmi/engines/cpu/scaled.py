"""Forward-backward on rescaled probabilities, eight utterances at a time.

An arc costs one vector multiply-add. `scaled_graph` explains the floors.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numba import njit

from espnet_ext.lfmmi.engines.cpu.lanes import LANES, load, splat, store
from espnet_ext.lfmmi.engines.scaled_graph import FLOOR, ScaledGraph

_kernel = njit(nogil=True, cache=True, error_model="numpy")


@_kernel
def _fill(array: np.ndarray, value: float) -> None:
    for row in range(len(array)):
        store(array, row, splat(value))


@_kernel
def _sum(array: np.ndarray) -> Any:
    total = splat(0.0)
    for start in range(0, len(array), 32):  # in blocks, or float32 would drop the small terms
        block = splat(0.0)
        for row in range(start, min(start + 32, len(array))):
            block = block + load(array, row)
        total = total + block
    return total


@_kernel
def _gather_frame(
    rows: np.ndarray, starts: np.ndarray, lengths: np.ndarray, frame: int, emission: np.ndarray
) -> None:
    _fill(emission, 1.0)
    for lane in range(len(lengths)):
        if frame < lengths[lane]:
            row = rows[starts[lane] + frame]
            for pdf in range(len(row)):
                emission[pdf, lane] = row[pdf]


@_kernel
def _forward(
    graph: ScaledGraph,
    rows: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    alpha: np.ndarray,
    scales: np.ndarray,
) -> None:
    source, target, pdf, probability = graph.by_source
    landing = graph.landing
    emission = np.empty((rows.shape[1], LANES), np.float32)
    _fill(alpha[0], 0.0)
    store(alpha[0], 0, splat(1.0))
    for frame in range(len(scales)):
        _gather_frame(rows, starts, lengths, frame, emission)
        before, after = alpha[frame], alpha[frame + 1]
        _fill(after, FLOOR)
        for arc in range(len(source)):
            flow = splat(probability[arc]) * load(before, source[arc])
            state = target[arc]
            store(after, state, load(after, state) + flow * load(emission, pdf[arc]))
        scale = splat(1.0) / _sum(after)
        store(scales, frame, scale)
        for state in range(len(after)):
            store(after, state, load(after, state) * scale + splat(landing[state]))


@_kernel
def _backward(
    graph: ScaledGraph,
    rows: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    alpha: np.ndarray,
    scales: np.ndarray,
    end_mass: np.ndarray,
) -> np.ndarray:
    source, target, pdf, probability = graph.by_target
    landing = graph.landing
    emission = np.empty((rows.shape[1], LANES), np.float32)
    occupancy = np.empty((rows.shape[1], LANES), np.float32)
    before = np.empty((len(landing), LANES), np.float32)
    after = np.empty((len(landing), LANES), np.float32)
    floor_share = np.empty((1, LANES), np.float32)
    _fill(after, 0.0)
    _fill(floor_share, 0.0)
    for frame in range(len(scales) - 1, -1, -1):
        for lane in range(len(lengths)):
            if lengths[lane] == frame + 1:
                for state in range(len(after)):
                    after[state, lane] = graph.final[state] / end_mass[lane]
        leaked, total = splat(0.0), splat(0.0)
        for state in range(len(after)):
            leaked = leaked + splat(landing[state]) * load(after, state)
        for state in range(len(after)):
            beta = (load(after, state) + leaked) * load(scales, frame)
            store(after, state, beta)
            total = total + beta
        store(floor_share, 0, load(floor_share, 0) + total * splat(FLOOR))

        _gather_frame(rows, starts, lengths, frame, emission)
        _fill(before, FLOOR)  # too small to matter; it keeps slow denormal numbers away
        _fill(occupancy, 0.0)
        forward = alpha[frame]
        for arc in range(len(source)):
            flow = splat(probability[arc]) * load(after, target[arc])
            state, label = source[arc], pdf[arc]
            store(before, state, load(before, state) + flow * load(emission, label))
            store(occupancy, label, load(occupancy, label) + flow * load(forward, state))
        for label in range(len(occupancy)):
            store(occupancy, label, load(occupancy, label) * load(emission, label))
        drift = _sum(occupancy)  # 1 but for rounding, which would add up over many frames
        for label in range(len(occupancy)):
            store(occupancy, label, load(occupancy, label) / drift)
        for lane in range(len(lengths)):
            if frame < lengths[lane]:
                row = rows[starts[lane] + frame]
                for label in range(len(row)):
                    row[label] = occupancy[label, lane]
        before, after = after, before
    return floor_share[0]


def forward_backward(
    graph: ScaledGraph, rows: np.ndarray, starts: np.ndarray, lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Turn up to LANES utterances' emission probabilities into occupancies, in place.

    Args:
        rows: (N, P) float32, none above 1.
        starts, lengths: (B,) where each utterance lies in `rows`.

    Returns:
        (B,) log-likelihoods, and (B,) the share of each that is owed to floors.
    """
    batch, frames = len(lengths), int(lengths.max())
    alpha = np.empty((frames + 1, len(graph.final), LANES), np.float32)
    scales = np.empty((frames, LANES), np.float32)
    _forward(graph, rows, starts, lengths, alpha, scales)
    end_mass = (alpha[lengths, :, np.arange(batch)] * graph.final).sum(1)
    floor_share = _backward(graph, rows, starts, lengths, alpha, scales, end_mass)[:batch]
    inside = np.arange(frames)[:, None] < lengths
    with np.errstate(all="ignore"):
        log_scale = np.log(scales[:, :batch], dtype=np.float64).sum(0, where=inside)
        total = np.log(end_mass) - log_scale
    return total, floor_share
