"""The linear layer of a pretrained network: trained whole, frozen, or adapted with LoRA."""

from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional


class PretrainedLinear(nn.Linear):
    """Under autocast, a weight that stays the same is converted once, and not at every call."""

    def __init__(self, inputs: int, outputs: int, bias: bool = True) -> None:
        super().__init__(inputs, outputs, bias, device="meta")  # the weights are loaded later
        self.lora = nn.Sequential()
        self._converted = ConvertedWeight()

    @classmethod
    def holding(cls, linear: nn.Linear) -> Self:
        own = cls(linear.in_features, linear.out_features)
        own.weight, own.bias = linear.weight, linear.bias
        return own

    def freeze(self, lora_rank: int = 0) -> None:
        """With a rank, the product of two thin matrices is learnt beside it (Hu et al., 2022)."""
        self.requires_grad_(False)
        if lora_rank:
            self.lora.append(nn.Linear(self.in_features, lora_rank, bias=False))
            self.lora.append(nn.Linear(lora_rank, self.out_features, bias=False))
            nn.init.zeros_(self.lora.get_parameter("1.weight"))

    def forward(self, input: Tensor) -> Tensor:  # noqa: A002
        outputs = functional.linear(input, self._converted(self.weight), self.bias)
        return outputs + self.lora(input) if self.lora else outputs

    @torch.no_grad()
    def merge_lora(self) -> None:
        if self.lora:
            self.weight += self.lora.get_parameter("1.weight") @ self.lora.get_parameter("0.weight")
            self.lora = nn.Sequential()


class ConvertedWeight:
    """A weight in autocast's precision, kept for as long as the weight is not being learnt."""

    def __init__(self) -> None:
        self._source: object = None
        self._copy = torch.empty(0)

    def __call__(self, weight: Tensor) -> Tensor:
        device = weight.device.type
        is_learnt = weight.requires_grad and torch.is_grad_enabled()
        if is_learnt or not torch.is_autocast_enabled(device):
            self._source = None  # a fused optimiser does not raise a weight's version
            return weight
        dtype = torch.get_autocast_dtype(device)
        if (source := (weight.data_ptr(), weight._version, dtype)) != self._source:
            self._source, self._copy = source, weight.detach().to(dtype)
        return self._copy


def freeze_layers(layers: nn.ModuleList, count: int, lora_rank: int) -> None:
    """Freeze the first `count`. With a rank, the matrices of the others learn through LoRA."""
    layers[:count].requires_grad_(False)
    if lora_rank:
        for module in list(layers[count:].modules()):
            if isinstance(module, PretrainedLinear):
                module.freeze(lora_rank)
