"""AdamW for fine-tuning, where the update itself would take a third of the time on a CPU."""

from collections.abc import Iterable
from typing import Any

import torch


class FusedAdamW(torch.optim.AdamW):
    """`optim: fused_adamw`: one pass through the weights, with the betas that Whisper had."""

    def __init__(self, params: Iterable[Any], lr: float = 1e-3, weight_decay: float = 0.0) -> None:
        super().__init__(params, lr, (0.9, 0.98), weight_decay=weight_decay, fused=True)
