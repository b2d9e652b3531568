"""A teacher whose weights are the exponential moving average of its student's."""

import torch
from torch import nn


@torch.no_grad()
def follow_student(teacher: nn.Module, student: nn.Module, decay: float) -> None:
    """After an update. The student has all the teacher's weights, under the same names."""
    weights = student.state_dict()
    own = {name: x for name, x in teacher.state_dict().items() if x.is_floating_point()}
    torch._foreach_lerp_(list(own.values()), [weights[name] for name in own], 1 - decay)
