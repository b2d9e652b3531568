from pathlib import Path

import click

from espnet_ext.cli.options import FOLDER, PATH
from espnet_ext.features.cut_encoder import cut_encoder


@click.command()
@click.argument("model", type=FOLDER)
@click.argument("output", type=PATH)
@click.option("--layers", type=click.IntRange(1))
@click.option("--tuned-layers", type=click.IntRange(0), default=0)
def command(model: Path, output: Path, layers: int | None, tuned_layers: int) -> None:
    cut_encoder(model, layers, tuned_layers, output)
