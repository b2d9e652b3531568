"""Large float32 matrix products at the full width of the processor.

On AMD's processors with AVX-512, torch's MKL runs at half the speed of its oneDNN. torch uses
oneDNN when it is allowed bfloat16, and without Intel's AMX that still computes in float32.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

_ROW_STEP = 128  # oneDNN compiles a kernel for each shape, so it must see few
_LEAST_WORK = 1 << 22  # multiplications
_MATMUL = torch.backends.mkldnn.matmul  # type: ignore[attr-defined]


@cache
def has_wider_kernels() -> bool:
    cpu = torch.cpu.get_capabilities()
    is_faster = cpu.get("avx512_bf16", False) and not cpu.get("amx_bf16", False)
    return is_faster and onednn_keeps_float32()


def onednn_keeps_float32() -> bool:
    """Nothing promises it, so try: bfloat16 would round these numbers to 1."""
    fine = torch.full((_ROW_STEP, 256), 1 + 2**-16, dtype=torch.float32, device="cpu")
    identity = torch.eye(256, dtype=torch.float32, device="cpu")
    with _allowing_bfloat16(True), torch.autocast("cpu", enabled=False):
        return torch.equal(fine @ identity, fine) and torch.equal(identity @ fine.T, fine.T)


@contextmanager
def wide_products(enabled: bool = True) -> Iterator[None]:
    """For products whose shapes recur."""
    with _allowing_bfloat16(enabled and has_wider_kernels()):
        yield


@contextmanager
def _allowing_bfloat16(allowed: bool) -> Iterator[None]:
    before = _MATMUL.fp32_precision
    _MATMUL.fp32_precision = "bf16" if allowed else before
    try:
        yield
    finally:
        _MATMUL.fp32_precision = before


def gains_from_width(rows: Tensor, outputs: int) -> bool:
    return (
        has_wider_kernels()
        and rows.numel() * outputs >= _LEAST_WORK
        and rows.is_cpu
        and rows.dtype == torch.float32
        and not torch.is_autocast_enabled("cpu")
    )


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """torch's `linear`, but through oneDNN where that is faster."""
    if not gains_from_width(inputs, len(weight)):
        return functional.linear(inputs, weight, bias)
    return _Linear.apply(inputs, weight, bias)


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:  # noqa: A002
        return linear(input, self.weight, self.bias)


def summed_outer_products(left: Tensor, right: Tensor) -> Tensor:
    """(..., N, A) and (..., N, B) -> (..., A, B)."""
    if left.ndim > 2 or not gains_from_width(left, right.shape[1]):
        return left.mT @ right
    whole = len(left) // _ROW_STEP * _ROW_STEP
    with wide_products():
        total = left[:whole].T @ right[:whole]
    return total.addmm_(left[whole:].T, right[whole:])


def _rows_times(inputs: Tensor, matrix: Tensor) -> Tensor:
    result, matrix = inputs.new_empty(*inputs.shape[:-1], matrix.shape[1]), matrix.contiguous()
    rows, outputs = inputs.flatten(0, -2), result.flatten(0, -2)
    whole = len(rows) // _ROW_STEP * _ROW_STEP
    with wide_products():
        torch.mm(rows[:whole], matrix, out=outputs[:whole])
    torch.mm(rows[whole:], matrix, out=outputs[whole:])
    return result


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(inputs, weight)
        outputs = _rows_times(inputs, weight.T)
        return outputs if bias is None else outputs.add_(bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        (inputs, weight), gradient = ctx.saved_tensors, gradient.contiguous()
        rows, wanted = gradient.flatten(0, -2), ctx.needs_input_grad
        return (
            _rows_times(gradient, weight) if wanted[0] else None,
            summed_outer_products(rows, inputs.flatten(0, -2)) if wanted[1] else None,
            rows.sum(0) if wanted[2] else None,
        )
