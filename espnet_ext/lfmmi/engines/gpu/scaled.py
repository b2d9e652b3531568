"""Forward-backward on rescaled probabilities. `scaled_graph` explains the floors.

Only the frames depend on each other. So the forward and the backward pass of every utterance run
at once, as programs of their own, and then each frame's occupancies are a program.
"""
# mypy: disable-error-code="no-untyped-def"
# Triton reads annotations as its own types. The loops use `while`, which its interpreter needs.

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
import triton
import triton.language as tl
from torch import Tensor

from espnet_ext.lfmmi.engines.batch import Scores
from espnet_ext.lfmmi.engines.scaled_graph import FLOOR, ScaledGraph

_WIDTH = 4  # arcs that one thread sums before its one atomic add
_BLOCK = 1024


class Segments(NamedTuple):
    """Arcs in groups of _WIDTH with one `key`: out[key] += probability * x[left] * y[right]."""

    indices: Tensor  # (2 * _WIDTH + 1, count) int32: left, right, key
    probability: Tensor  # (_WIDTH, count)


class DeviceGraph(NamedTuple):
    passes: Segments  # forward and backward, stacked
    by_pdf: Segments
    first_rows: Tensor  # (2, S): what each pass starts from
    landing: Tensor
    log_final_sum: float


_uploaded: dict[tuple[int, torch.device], tuple[ScaledGraph, DeviceGraph]] = {}


@triton.jit
def _accumulate(indices, probability, count, x, y, out, WIDTH: tl.constexpr, BLOCK: tl.constexpr):
    start = 0
    while start < count:
        segment = start + tl.arange(0, BLOCK)
        total = tl.zeros([BLOCK], tl.float32)
        for slot in tl.static_range(WIDTH):
            left = tl.load(indices + slot * count + segment)
            right = tl.load(indices + (WIDTH + slot) * count + segment)
            weight = tl.load(probability + slot * count + segment)
            total += weight * tl.load(x + left) * tl.load(y + right)
        key = tl.load(indices + 2 * WIDTH * count + segment)
        tl.atomic_add(out + key, total, mask=total > 0, sem="relaxed")
        start += BLOCK


@triton.jit
def _normalise(row, landing, num_states, is_forward, BLOCK: tl.constexpr):
    """Rescale to a sum of 1, apply the leak or its transpose, and return the sum."""
    sums, leaks = tl.zeros([BLOCK], tl.float32), tl.zeros([BLOCK], tl.float32)
    start = 0
    while start < num_states:
        state = start + tl.arange(0, BLOCK)
        value = tl.load(row + state, state < num_states, 0.0)
        sums += value
        leaks += value * tl.load(landing + state, state < num_states, 0.0)
        start += BLOCK
    total = tl.sum(sums)
    leaked = tl.sum(leaks) / total
    start = 0
    while start < num_states:
        state = start + tl.arange(0, BLOCK)
        inside = state < num_states
        leak = tl.where(is_forward, tl.load(landing + state, inside), leaked)
        tl.store(row + state, tl.load(row + state, inside) / total + leak, inside)
        start += BLOCK
    return total


@triton.jit(do_not_specialize=["count", "num_rows", "num_states", "num_pdfs"])
def _passes(
    indices, probability, count, landing, emissions, starts, lengths, masses, log_scales,
    num_rows, num_states, num_pdfs, WIDTH: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    utterance, side = tl.program_id(0), tl.program_id(1)
    indices += side * (2 * WIDTH + 1) * count
    probability += side * WIDTH * count
    masses += side.to(tl.int64) * num_rows * num_states
    remaining = tl.load(lengths + utterance) - 1
    row = tl.load(starts + utterance) + side * remaining
    log_scale = tl.zeros([], tl.float64)
    while remaining > 0:
        before, emission = masses + row * num_states, emissions + row * num_pdfs
        row += 1 - 2 * side
        after = masses + row * num_states
        _accumulate(indices, probability, count, before, emission, after, WIDTH, BLOCK)
        tl.debug_barrier()
        log_scale += tl.log(_normalise(after, landing, num_states, side == 0, BLOCK)).to(tl.float64)
        tl.debug_barrier()
        remaining -= 1
    tl.store(log_scales + 2 * utterance + side, log_scale)


@triton.jit(do_not_specialize=["count", "num_states", "num_pdfs"])
def _occupancies(
    indices, probability, count, alpha, beta, out, num_states, num_pdfs,
    WIDTH: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    row = tl.program_id(0).to(tl.int64)
    alpha, beta, out = alpha + row * num_states, beta + row * num_states, out + row * num_pdfs
    _accumulate(indices, probability, count, alpha, beta, out, WIDTH, BLOCK)


def run_scaled(graph: ScaledGraph, emissions: Scores) -> tuple[Tensor, Tensor]:
    rows = emissions.rows
    (num_rows, num_pdfs), num_states = rows.shape, len(graph.final)
    device_graph = _upload(graph, rows.device)
    starts, lengths = torch.stack(emissions[1:]).to(rows.device)
    # An empty utterance gets a spare row, where it comes out as unproven.
    firsts = starts.where(lengths > 0, num_rows)
    lasts = firsts + (lengths - 1).clamp(min=0)
    masses = rows.new_full((2, num_rows + 1, num_states), FLOOR)
    masses[0, firsts], masses[1, lasts] = device_graph.first_rows
    log_scales = torch.empty(len(lengths), 2, dtype=torch.float64, device=rows.device)
    passes, by_pdf = device_graph.passes, device_graph.by_pdf
    _passes[len(lengths), 2](
        *passes, passes.indices.shape[-1], device_graph.landing, rows, starts, lengths, masses,
        log_scales, num_rows + 1, num_states, num_pdfs, _WIDTH, _BLOCK, num_warps=32,
    )  # fmt: skip
    sums = torch.zeros_like(rows)
    _occupancies[(num_rows,)](
        *by_pdf, by_pdf.indices.shape[-1], *masses, sums, num_states, num_pdfs, _WIDTH, _BLOCK,
        num_warps=8,
    )  # fmt: skip
    overlap = rows.mul_(sums).sum(1)  # how much of the two passes' mass meets at each frame
    rows.div_(overlap[:, None])
    overlap = torch.nn.functional.pad(overlap, (0, 1)).double()
    steps = torch.arange(int(emissions.lengths.max().clamp(min=1)), device=rows.device)
    lowest = overlap[(firsts[:, None] + steps).minimum(lasts[:, None])].amin(1)
    floor_share = (lengths + 1) * (FLOOR * (2 + num_states * float(graph.landing.sum()))) / lowest
    return log_scales[:, 0] + overlap[lasts].log() + device_graph.log_final_sum, floor_share


def _upload(graph: ScaledGraph, device: torch.device) -> DeviceGraph:
    if (id(graph), device) not in _uploaded:
        if len(_uploaded) >= 64:
            del _uploaded[next(iter(_uploaded))]
        # The entry holds on to the graph, so that its id cannot be given to another.
        _uploaded[id(graph), device] = graph, _device_graph(graph, device)
    return _uploaded[id(graph), device][1]


def _device_graph(graph: ScaledGraph, device: torch.device) -> DeviceGraph:
    source, target, pdf, probability = graph.by_source
    sides = [
        _segments(target, source, pdf, probability),
        _segments(source, target, pdf, probability),
    ]
    final = graph.final + FLOOR
    first_rows = np.zeros((2, len(final)), np.float32)
    first_rows[0, 0] = 1
    first_rows[1] = (final + graph.landing @ final) / final.sum()
    return DeviceGraph(
        _stacked(sides, device),
        _stacked([_segments(pdf, source, target, probability)], device),
        torch.from_numpy(first_rows).to(device),
        torch.from_numpy(graph.landing).to(device),
        float(np.log(final.sum())),
    )


def _segments(
    key: np.ndarray, left: np.ndarray, right: np.ndarray, probability: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    order = np.lexsort((left, key))
    key, left, right, probability = key[order], left[order], right[order], probability[order]
    slot = (np.arange(len(key)) - np.searchsorted(key, key)) % _WIDTH
    segment = np.cumsum(slot == 0) - 1
    indices = np.zeros((2 * _WIDTH + 1, segment[-1] + 1), np.int32)
    indices[slot, segment], indices[_WIDTH + slot, segment], indices[-1, segment] = left, right, key
    weights = np.zeros((_WIDTH, segment[-1] + 1), np.float32)
    weights[slot, segment] = probability
    return indices, weights


def _stacked(sides: list[tuple[np.ndarray, np.ndarray]], device: torch.device) -> Segments:
    """Padded to whole blocks with arcs of probability 0."""
    count = triton.cdiv(max(indices.shape[1] for indices, _ in sides), _BLOCK) * _BLOCK
    padded = (
        np.stack([np.pad(array, ((0, 0), (0, count - array.shape[1]))) for array in arrays])
        for arrays in zip(*sides, strict=True)
    )
    return Segments(*(torch.from_numpy(array).to(device) for array in padded))
