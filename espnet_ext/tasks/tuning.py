"""What tasks share when the features come from a pretrained encoder."""

import argparse
from pathlib import Path

from torch import nn

from espnet_ext.config import require
from espnet_ext.nets.weights import load_weights


def add_tuning_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tuned_from", help="The pretrained weights of the layers that are tuned")
    parser.add_argument("--tuned_lr_factor", type=float, default=0.01)


def start_tuned_layers(args: argparse.Namespace, layers: nn.Module | None) -> None:
    if layers:
        require(bool(args.tuned_from), "these features have layers to tune; give --tuned_from")
        load_weights(layers, Path(args.tuned_from), Path("features.json"))
