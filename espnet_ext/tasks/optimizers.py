"""The optimiser of a config, with a group of parameters for each learning rate."""

import argparse
import re

import torch
from espnet2.tasks import abs_task

from espnet_ext.attention.parts import PRETRAINED
from espnet_ext.config import build


def grouped_optimizer(
    args: argparse.Namespace, model: torch.nn.Module, per_class_weights: re.Pattern[str]
) -> torch.optim.Optimizer:
    """A model's `lr_factors` maps parameters to their share of the learning rate.

    A row of the `per_class_weights` is a class. Muon would move the rarest as far as the commonest.
    """
    factors = getattr(model, "lr_factors", {})
    groups: dict[tuple[float, bool], list[torch.nn.Parameter]] = {}
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            key = factors.get(parameter, 1.0), not per_class_weights.search(name)
            if _is_pretrained(name, args) and hasattr(args, "tuned_lr_factor"):  # with Adam
                key = key[0] * args.tuned_lr_factor, False
            groups.setdefault(key, []).append(parameter)
    params = [{"params": each, "orthogonalize": key[1]} for key, each in groups.items()]
    optimizer = build(
        abs_task.optim_classes[args.optim], args.optim_conf, "optim_conf", params=params
    )
    for group, (factor, _) in zip(optimizer.param_groups, groups, strict=True):
        group["lr"] *= factor
    return optimizer


def _is_pretrained(weight: str, args: argparse.Namespace) -> bool:
    part = getattr(args, weight.partition(".")[0], None)  # such as the encoder's name
    return "preencoder." in weight or (part in PRETRAINED and ".lora." not in weight)
