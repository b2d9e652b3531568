"""A learning-rate schedule stated in shares of the run, so that it fits any amount of data."""

from typing import Any

import numpy as np
from espnet2.schedulers.abs_scheduler import AbsBatchStepScheduler
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from espnet_ext.config import require


class WarmupDecay(LRScheduler, AbsBatchStepScheduler):
    """Rise linearly over the first `warmup` of the updates, then fall to `final` of the peak."""

    def __init__(self, optimizer: Optimizer, warmup: float = 0.05, final: float = 0.02) -> None:
        require(0 < warmup < 1 and 0 <= final <= 1, "warmup and final must be from 0 to 1")
        self.warmup, self.final, self.total_steps = warmup, final, 1
        super().__init__(optimizer)

    def plan(self, total_steps: int) -> None:
        self.total_steps = total_steps
        self._apply()

    def get_lr(self) -> list[Any]:
        done = (self.last_epoch + 1) / self.total_steps
        factor = float(np.interp(done, [0, self.warmup, 1], [0, 1, self.final]))
        return [rate * factor for rate in self.base_lrs]

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        # A resumed run may have been given more epochs.
        super().load_state_dict({**state_dict, "total_steps": self.total_steps})
        self._apply()

    def _apply(self) -> None:
        for group, rate in zip(self.optimizer.param_groups, self.get_lr(), strict=True):
            group["lr"] = rate
