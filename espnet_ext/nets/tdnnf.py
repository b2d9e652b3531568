"""Factorised TDNN layers and their semi-orthogonal constraint (Povey et al., 2018)."""

import torch
from torch import Tensor, nn

from espnet_ext.nets.packing import Packing, take
from espnet_ext.nets.products import Linear, linear
from espnet_ext.nets.relu_norm import ReluNorm


class SemiOrthogonalLinear(Linear):
    """A linear map whose rows training keeps orthogonal and of one, freely floating, length."""

    def __init__(self, in_features: int, out_features: int) -> None:
        super().__init__(in_features, out_features, bias=False)
        nn.init.orthogonal_(self.weight)

    @torch.no_grad()
    def constrain(self) -> None:
        """One step towards M Mᵀ = s² I. The step shrinks far from it, where it could diverge."""
        matrix = self.weight if self.out_features <= self.in_features else self.weight.T
        product = matrix @ matrix.T
        trace, square_trace = product.trace(), product.square().sum()
        scale = square_trace / trace
        unevenness = len(matrix) * square_trace / trace.square()
        speed = 0.125 / (1 + (unevenness > 1.02)) / (1 + (unevenness > 1.1))
        product.diagonal().sub_(scale)
        matrix -= (4 * speed / scale) * product @ matrix


def constrain_after_updates(optimizer: torch.optim.Optimizer, model: nn.Module) -> None:
    """Apply the constraint to `model` after every fourth update."""
    layers = [each for each in model.modules() if isinstance(each, SemiOrthogonalLinear)]

    def after_update(*_: object) -> None:
        group = optimizer.param_groups[0]  # checkpoints keep this, so a resume keeps the rhythm
        group["updates"] = group.get("updates", 0) + 1
        for layer in layers if group["updates"] % 4 == 0 else ():
            if layer.weight.requires_grad:
                layer.constrain()

    optimizer.register_step_post_hook(after_update)


class TdnnfLayer(nn.Module):
    """A bottleneck over (t - stride, t), then an affine map over (t, t + stride), with a bypass."""

    def __init__(self, width: int, bottleneck: int, stride: int, dropout: float) -> None:
        super().__init__()
        self.stride, self.dropout = stride, dropout
        taps = 2 if stride else 1
        self.reduce = SemiOrthogonalLinear(taps * width, bottleneck)
        self.expand = Linear(taps * bottleneck, width)
        self.norm = ReluNorm(width)

    def forward(self, frames: Tensor, packing: Packing) -> Tensor:
        """(N, width) -> (N, width)."""
        if self.stride:
            # Multiply first and gather after, so that only narrow matrices are copied.
            taps = torch.cat(self.reduce.weight.chunk(2, 1))
            past, present = linear(frames, taps).unflatten(1, (2, -1)).unbind(1)
            narrow = take(past, packing.neighbours(-self.stride)).flatten(1) + present
            narrow = take(narrow, packing.neighbours(0, self.stride)).flatten(1)
        else:
            narrow = self.reduce(frames)
        if not (self.training and self.dropout):
            return self.norm(self.expand(narrow), frames)
        # Kaldi's dropout: a random gain for each utterance and unit, the same at all times.
        gains = frames.new_empty(len(packing.lengths), frames.shape[1])
        gains.uniform_(1 - 2 * self.dropout, 1 + 2 * self.dropout)
        return self.norm(self.expand(narrow), frames, gains, packing.owner)
