"""Our classes under the names that ESPnet YAML uses for them."""

import argparse
import re

from espnet2.tasks import abs_task
from espnet2.utils.nested_dict_action import NestedDictAction
from espnet2.utils.types import str_or_none

from espnet_ext.features.augment import SpectralAugment
from espnet_ext.nets.cnn_tdnnf import CnnTdnnfEncoder
from espnet_ext.training.adamw import FusedAdamW
from espnet_ext.training.muon import Muon
from espnet_ext.training.schedule import WarmupDecay

ENCODERS = {"cnn_tdnnf": CnnTdnnfEncoder}
SPECAUGS = {"spectral_augment": SpectralAugment}
PER_TOKEN_WEIGHTS = re.compile(r"(decoder|frontend)\.(embed|output)|ctc_lo|gvec")


def register_optimizers() -> None:
    abs_task.optim_classes["muon"] = Muon
    abs_task.optim_classes["fused_adamw"] = FusedAdamW


def register_schedulers() -> None:
    """Only for tasks that run `RecipeTrainer`, which tells the schedule how long the run is."""
    abs_task.scheduler_classes["warmup_decay"] = WarmupDecay


def add_transfer_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--transfer_from", type=str_or_none, help="A trained model to start from")
    parser.add_argument("--transfer_conf", action=NestedDictAction, default={})
