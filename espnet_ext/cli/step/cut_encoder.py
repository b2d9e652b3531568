from pathlib import Path

import click

from espnet_ext.cli.options import FOLDER, PATH
from espnet_ext.features.cut_encoder import cut_encoder


@click.command()
@click.argument("model", type=FOLDER)
@click.argument("output", type=PATH)
@click.option("--layers", type=click.IntRange(1))
@click.option("--tuned-layers", type=click.IntRange(0), default=0)
@click.option("--second", type=FOLDER)
@click.option("--second-layers", type=click.IntRange(1))
@click.option("--language", metavar="CODE", help="The language of MMS's adapter, such as fra.")
def command(
    model: Path,
    output: Path,
    layers: int | None,
    tuned_layers: int,
    second: Path | None,
    second_layers: int | None,
    language: str | None,
) -> None:
    other = (second, second_layers) if second else None
    cut_encoder(model, layers, tuned_layers, output, other, language)
