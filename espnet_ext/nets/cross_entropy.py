"""The cross-entropy over a large vocabulary, in a few passes through its logits."""

from typing import Any

import torch
from torch import Tensor

_LEAST_LOGIT = -60  # below the best. Where the exponential underflows, processors slow down


def summed_cross_entropy(logits: Tensor, labels: Tensor, smoothing: float) -> Tensor:
    """Of (N, V) logits and (N,) labels, as torch's `cross_entropy` with `label_smoothing`."""
    return _CrossEntropy.apply(logits, labels, smoothing)


class _CrossEntropy(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, logits: Tensor, labels: Tensor, smoothing: float) -> Tensor:
        rows = torch.arange(len(labels), device=labels.device)
        shifted = logits.to(torch.float32, copy=True)
        shifted -= shifted.amax(1, keepdim=True)
        expected = shifted[rows, labels].lerp(shifted.mean(1), smoothing)
        gradient = shifted.clamp_(min=_LEAST_LOGIT).exp_()
        totals = gradient.sum(1)
        gradient.div_(totals[:, None]).sub_(smoothing / logits.shape[1])
        gradient[rows, labels] -= 1 - smoothing
        ctx.save_for_backward(gradient.to(logits.dtype))
        return (totals.log() - expected).sum()

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor, None, None]:  # type: ignore[override]
        return ctx.saved_tensors[0] * scale, None, None
