"""Forward-backward on float64 logarithms, one program for each utterance."""
# mypy: disable-error-code="no-untyped-def"
# Triton reads annotations as its own types. The loops use `while`, which its interpreter needs.

from __future__ import annotations

import math

import torch
import triton
import triton.language as tl
from torch import Tensor

from espnet_ext.lfmmi.engines.batch import GraphTables, Scores
from espnet_ext.lfmmi.graph import FINAL

_BLOCK = 512
_SIZES = ["table_stride", "num_frames", "num_states", "num_pdfs"]


@triton.jit
def _arcs(table, size, start, alpha, frame_scores, BLOCK: tl.constexpr):
    """A block of arcs, with the score of each: -inf for rows that are none."""
    arc = start + tl.arange(0, BLOCK)
    pdf = tl.load(table + 4 * arc + 2, arc < size, -1).to(tl.int32)
    is_arc = pdf >= 0
    source = tl.load(table + 4 * arc, is_arc, 0).to(tl.int32)
    target = tl.load(table + 4 * arc + 1, is_arc, 0).to(tl.int32)
    score = tl.load(alpha + source, is_arc, -math.inf) + tl.load(table + 4 * arc + 3, is_arc, 0)
    return source, target, pdf, score + tl.load(frame_scores + pdf, is_arc, 0)


@triton.jit(do_not_specialize=_SIZES)
def _forward(
    tables, sizes, rows, starts, lengths, alpha, sums,
    table_stride, num_frames, num_states, num_pdfs, BLOCK: tl.constexpr,
):  # fmt: skip
    utterance = tl.program_id(0).to(tl.int64)
    table, size = tables + utterance * table_stride, tl.load(sizes + utterance)
    rows += tl.load(starts + utterance) * num_pdfs
    alpha += utterance * num_frames * num_states
    sums += utterance * num_states
    remaining = tl.load(lengths + utterance)
    while remaining > 0:
        after = alpha + num_states
        start = 0
        while start < size:
            _, target, _, score = _arcs(table, size, start, alpha, rows, BLOCK)
            tl.atomic_max(after + target, score, score > -math.inf, sem="relaxed")
            start += BLOCK
        tl.debug_barrier()
        start = 0
        while start < size:
            _, target, _, score = _arcs(table, size, start, alpha, rows, BLOCK)
            live = score > -math.inf
            share = tl.exp(score - tl.load(after + target, live, 0))
            tl.atomic_add(sums + target, share, live, sem="relaxed")
            start += BLOCK
        tl.debug_barrier()
        start = 0
        while start < num_states:
            state = start + tl.arange(0, BLOCK)
            total = tl.load(sums + state, state < num_states, 0)
            peak = tl.load(after + state, total > 1)
            tl.store(after + state, peak + tl.log(tl.maximum(total, 1)), total > 1)
            tl.store(sums + state, 0.0, total > 0)
            start += BLOCK
        tl.debug_barrier()
        alpha, rows, remaining = after, rows + num_pdfs, remaining - 1


@triton.jit(do_not_specialize=_SIZES)
def _backward(
    tables, sizes, rows, starts, lengths, alpha, posterior, occupancy,
    table_stride, num_frames, num_states, num_pdfs, BLOCK: tl.constexpr,
):  # fmt: skip
    """Hand each state's posterior back over its arcs."""
    utterance = tl.program_id(0).to(tl.int64)
    table, size = tables + utterance * table_stride, tl.load(sizes + utterance)
    first, frame = tl.load(starts + utterance), tl.load(lengths + utterance) - 1
    while frame >= 0:
        before, row = (utterance * num_frames + frame) * num_states, (first + frame) * num_pdfs
        after = before + num_states
        start = 0
        while start < size:
            source, target, pdf, score = _arcs(
                table, size, start, alpha + before, rows + row, BLOCK
            )
            mass = tl.load(posterior + after + target, score > -math.inf, 0)
            live = mass > 1e-20
            share = mass * tl.exp(score - tl.load(alpha + after + target, live, math.inf))
            tl.atomic_add(posterior + before + source, share, live, sem="relaxed")
            tl.atomic_add(
                occupancy + row + pdf, share.to(rows.dtype.element_ty), live, sem="relaxed"
            )
            start += BLOCK
        tl.debug_barrier()
        frame -= 1


def run_log_domain(graphs: GraphTables, scores: Scores, occupancy: Tensor) -> Tensor:
    tables, sizes = graphs
    device, batch = tables.device, torch.arange(len(tables), device=tables.device)
    starts, lengths = torch.stack(scores[1:]).to(device)
    shape = len(tables), int(scores.lengths.max()) + 1, int(tables[:, :, :2].max()) + 1
    alpha = torch.full(shape, -math.inf, dtype=torch.float64, device=device)
    alpha[:, 0, 0] = 0
    inputs = tables, sizes, scores.rows, starts, lengths, alpha
    layout = tables.stride(0), *shape[1:], scores.rows.shape[1], _BLOCK
    _forward[(len(tables),)](*inputs, torch.zeros_like(alpha[:, 0]), *layout, num_warps=16)

    states = tables[:, :, 0].long()
    is_end = (tables[:, :, 2] == FINAL) & (
        torch.arange(tables.shape[1], device=device) < sizes[:, None]
    )
    ends = (alpha[batch, lengths].gather(1, states) + tables[:, :, 3]).where(is_end, -math.inf)
    posterior = torch.zeros_like(alpha)
    shares = ends.softmax(1).nan_to_num_(0.0)  # no path at all gives 0 / 0
    posterior[batch, lengths] = torch.zeros_like(alpha[:, 0]).scatter_add_(1, states, shares)
    _backward[(len(tables),)](*inputs, posterior, occupancy, *layout, num_warps=16)
    return ends.logsumexp(1)
