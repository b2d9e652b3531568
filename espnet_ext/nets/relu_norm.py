"""ReLU, batch norm, dropout and bypass in two passes over the frames, where torch takes five."""

from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor, nn

BYPASS_SCALE = 0.66
_kernel = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


class ReluNorm(nn.BatchNorm1d):
    """`norm(relu(frames)) * gains[owner] + BYPASS_SCALE * bypass`, on (N, H * size) matrices.

    The H groups of columns share their statistics, as the heights of a convolution do.
    """

    def __init__(self, size: int) -> None:
        super().__init__(size, affine=False)

    def forward(  # type: ignore[override]
        self,
        frames: Tensor,
        bypass: Tensor | None = None,
        gains: Tensor | None = None,
        owner: Tensor | None = None,
    ) -> Tensor:
        if self.training and frames.is_cpu and frames.dtype == torch.float32 and len(frames) > 1:
            return _Fused.apply(frames, bypass, gains, owner, self)
        output = super().forward(frames.relu().reshape(-1, self.num_features)).view(frames.shape)
        if gains is not None:
            output = output * gains[owner]
        return output if bypass is None else torch.add(output, bypass, alpha=BYPASS_SCALE)


def _arrays(*tensors: Tensor | None) -> list[np.ndarray | None]:
    return [None if each is None else each.detach().contiguous().numpy() for each in tensors]


def _pooled(means: np.ndarray, groups: int) -> Tensor:
    """(2, H * size): each column gets the mean over the H columns that share its statistics."""
    return torch.from_numpy(means).view(2, groups, -1).mean(1).repeat(1, groups)


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        frames: Tensor,
        bypass: Tensor | None,
        gains: Tensor | None,
        owner: Tensor | None,
        norm: Any,
    ) -> Tensor:
        ctx.groups = groups = frames.shape[1] // norm.num_features
        mean, square = _pooled(_moments(*_arrays(frames)), groups)
        variance = (square - mean.square()).clamp(min=0).float()
        mean, scale, count = mean.float(), (variance + norm.eps).rsqrt(), groups * len(frames)
        norm.running_mean.lerp_(mean[: norm.num_features], norm.momentum)
        norm.running_var.lerp_(variance[: norm.num_features] * count / (count - 1), norm.momentum)
        norm.num_batches_tracked += 1
        output = frames.new_empty(frames.shape)
        _forward(*_arrays(frames, mean, scale, gains, owner, bypass, output))
        ctx.save_for_backward(frames, mean, scale, gains, owner)
        return output

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        inputs = _arrays(*ctx.saved_tensors, gradient)
        moments = _pooled(_gradient_moments(*inputs), ctx.groups).float()
        to_frames = gradient.new_empty(gradient.shape)
        _backward(*inputs, *_arrays(moments, to_frames))
        to_bypass = gradient * BYPASS_SCALE if ctx.needs_input_grad[1] else None
        return to_frames, to_bypass, None, None, None


@_kernel
def _moments(frames: np.ndarray) -> np.ndarray:
    count, size = frames.shape
    sums, squares = np.zeros(size), np.zeros(size)
    for row in range(count):
        for unit in range(size):
            value = np.float64(max(frames[row, unit], np.float32(0)))
            sums[unit] += value
            squares[unit] += value * value
    return np.stack((sums, squares)) / count


@_kernel
def _forward(
    frames: np.ndarray,
    mean: np.ndarray,
    scale: np.ndarray,
    gains: Any,
    owner: Any,
    bypass: Any,
    output: np.ndarray,
) -> None:
    for row in range(len(frames)):
        gain = scale if gains is None else gains[owner[row]]
        for unit in range(len(mean)):
            value = (max(frames[row, unit], np.float32(0)) - mean[unit]) * scale[unit]
            if gains is not None:
                value *= gain[unit]
            if bypass is not None:
                value += np.float32(BYPASS_SCALE) * bypass[row, unit]
            output[row, unit] = value


@_kernel
def _gradient_moments(
    frames: np.ndarray,
    mean: np.ndarray,
    scale: np.ndarray,
    gains: Any,
    owner: Any,
    gradient: np.ndarray,
) -> np.ndarray:
    count, size = frames.shape
    ones, sums, products = np.ones(size, np.float32), np.zeros(size), np.zeros(size)
    for row in range(count):
        gain = ones if gains is None else gains[owner[row]]
        for unit in range(size):
            value = gradient[row, unit] * gain[unit]
            sums[unit] += value
            products[unit] += value * (max(frames[row, unit], np.float32(0)) - mean[unit])
    return np.stack((sums, products * scale * scale)) / count


@_kernel
def _backward(
    frames: np.ndarray,
    mean: np.ndarray,
    scale: np.ndarray,
    gains: Any,
    owner: Any,
    gradient: np.ndarray,
    moments: np.ndarray,
    output: np.ndarray,
) -> None:
    ones, offset, slope = np.ones_like(mean), moments[0], moments[1]
    for row in range(len(frames)):
        gain = ones if gains is None else gains[owner[row]]
        for unit in range(len(mean)):
            value = frames[row, unit]
            centred = gradient[row, unit] * gain[unit] - offset[unit]
            centred -= slope[unit] * (value - mean[unit])
            output[row, unit] = centred * scale[unit] * np.float32(value > 0)
