"""Muon (Jordan et al., 2024): momentum whose singular values are all set to about one.

Like the natural gradient of Kaldi's optimiser, it evens out the directions of an update. torch's
own Muon takes only two-dimensional weights, and works in bfloat16, which most CPUs emulate.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from espnet_ext.nets.products import wide_products

_POLYNOMIAL = (3.4445, -4.7750, 2.0315)
_ADAM_RMS = 0.2  # of a typical Adam update, so that both rules share one learning rate


class Muon(torch.optim.Optimizer):
    """Vectors, and groups with `orthogonalize` off, follow AdamW."""

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 0.002,
        momentum: float = 0.9,
        weight_decay: float = 0.0,
        iterations: int = 4,
    ) -> None:
        settings = {"momentum": momentum, "weight_decay": weight_decay, "iterations": iterations}
        super().__init__(params, {"lr": lr, "orthogonalize": True, **settings})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            parameters = [each for each in group["params"] if each.grad is not None]
            if not parameters:
                continue
            for parameter in parameters:
                if not self.state[parameter]:
                    self.state[parameter] = {"step": 0, "mean": torch.zeros_like(parameter)}
                self.state[parameter]["step"] += 1
            means = [self.state[parameter]["mean"] for parameter in parameters]
            torch._foreach_lerp_(means, [each.grad for each in parameters], 1 - group["momentum"])
            torch._foreach_mul_(parameters, 1 - group["lr"] * group["weight_decay"])
            by_shape = defaultdict(list)
            for parameter in parameters:
                is_matrix = group["orthogonalize"] and parameter.ndim > 1
                by_shape[parameter.shape if is_matrix else None].append(parameter)
            for shape, alike in by_shape.items():
                (self._adam_update if shape is None else self._matrix_update)(alike, group)

    def _matrix_update(self, parameters: list[Any], group: dict[str, Any]) -> None:
        gradients, means = (
            torch.stack(tensors).flatten(2)
            for tensors in (
                [p.grad for p in parameters],
                [self.state[p]["mean"] for p in parameters],
            )
        )
        updates = orthogonalize(gradients.lerp_(means, group["momentum"]), group["iterations"])
        rate = group["lr"] * _ADAM_RMS * max(updates.shape[1:]) ** 0.5
        shaped = updates.reshape(len(parameters), *parameters[0].shape).unbind()
        torch._foreach_add_(parameters, shaped, alpha=-rate)

    def _adam_update(self, parameters: list[Any], group: dict[str, Any]) -> None:
        decay = 0.99
        states = [self.state[parameter] for parameter in parameters]
        for state in states:
            if "square" not in state:
                state["square"] = torch.zeros_like(state["mean"])
        squares, gradients = [state["square"] for state in states], [p.grad for p in parameters]
        torch._foreach_lerp_(squares, torch._foreach_mul(gradients, gradients), 1 - decay)
        roots = torch._foreach_sqrt(squares)
        torch._foreach_add_(roots, 1e-8)
        rates = [
            -group["lr"] * (1 - decay ** s["step"]) ** 0.5 / (1 - group["momentum"] ** s["step"])
            for s in states
        ]
        torch._foreach_addcdiv_(parameters, [state["mean"] for state in states], roots, rates)


@wide_products()
def orthogonalize(matrices: Tensor, iterations: int) -> Tensor:
    """(B, M, N): push every singular value towards 1 by Newton-Schulz steps."""
    is_tall = matrices.shape[1] > matrices.shape[2]
    wide = matrices.mT if is_tall else matrices
    wide = wide / (wide.norm(dim=(1, 2), keepdim=True) + 1e-12)
    linear, cubic, quintic = _POLYNOMIAL
    for _ in range(iterations):
        gram = wide @ wide.mT
        wide = wide.baddbmm(gram.baddbmm(gram, gram, beta=cubic, alpha=quintic), wide, beta=linear)
    return wide.mT if is_tall else wide
