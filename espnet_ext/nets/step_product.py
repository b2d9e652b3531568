"""Multiplying by one matrix at each step of a recurrence."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from espnet_ext.nets.products import gains_from_width, summed_outer_products, wide_products

_TYPICAL_ROWS = 16


class StepProduct:
    """`inputs @ matrix`, for (K, N) or (B, K, N) matrices, called exactly `steps` times.

    Autograd would write a whole gradient of the matrix at each step, which costs more than the
    step. Here the steps add a zero, whose gradients give the matrix's in one large product.
    """

    def __init__(self, matrix: Tensor, steps: int) -> None:
        self._matrix, self._steps = matrix, steps
        self._constant = matrix.detach()
        self._is_large = matrix.ndim == 2 and gains_from_width(matrix, _TYPICAL_ROWS)
        if self._is_large:  # oneDNN would otherwise transpose it at each step
            self._constant = self._constant.contiguous()
        self._inputs: list[Tensor] = []
        self._zeros: tuple[Tensor, ...] = ()

    def __call__(self, inputs: Tensor) -> Tensor:
        if not (torch.is_grad_enabled() and self._matrix.requires_grad):
            with wide_products(self._is_large):
                return inputs @ self._constant
        if not self._zeros:
            shape = self._steps, *inputs.shape[:-1], self._matrix.shape[-1]
            self._zeros = _Zeros.apply(self._matrix, self._inputs, shape).unbind()
        zero = self._zeros[len(self._inputs)]
        self._inputs.append(inputs.detach())
        if self._is_large:
            return _WideStep.apply(zero, inputs, self._constant, self._transposed)
        return (zero.addmm if inputs.ndim == 2 else zero.baddbmm)(inputs, self._constant)

    @cached_property
    def _transposed(self) -> Tensor:
        return self._matrix.detach().T.contiguous()


class _WideStep(torch.autograd.Function):
    @staticmethod
    @wide_products()
    def forward(ctx: Any, zero: Tensor, inputs: Tensor, matrix: Tensor, back: Tensor) -> Tensor:
        ctx.back = back
        return inputs @ matrix

    @staticmethod
    @wide_products()
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        return gradient, gradient @ ctx.back, None, None


class _Zeros(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: Tensor, inputs: list[Tensor], shape: tuple[int, ...]) -> Tensor:
        ctx.inputs = inputs  # the steps fill this list later
        return matrix.new_zeros(()).expand(shape)

    @staticmethod
    def backward(ctx: Any, gradients: Tensor) -> tuple[Tensor, None, None]:  # type: ignore[override]
        inputs = torch.cat(ctx.inputs, -2).to(gradients.dtype)
        return summed_outer_products(inputs, gradients.movedim(0, -3).flatten(-3, -2)), None, None
