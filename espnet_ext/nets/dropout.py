"""Dropout that cuts each random number into four, as drawing them is most of its cost on a CPU."""

import torch
from torch import Tensor
from torch.nn import functional


def dropout(inputs: Tensor, rate: float) -> Tensor:
    if not inputs.is_cpu:
        return functional.dropout(inputs, rate)
    words = torch.empty(-(-inputs.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
    draws = words.view(torch.int16)[: inputs.numel()].view(inputs.shape)
    return inputs * (draws >= round(rate * 2**16) - 2**15).to(inputs.dtype).div_(1 - rate)
