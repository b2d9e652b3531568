from pathlib import Path

import click

from espnet_ext.cli.options import FOLDER, PATH
from espnet_ext.data.prepare import prepare_corpus

_FACTOR = click.FloatRange(0.5, 2)


@click.command()
@click.argument("manifests", type=FOLDER)
@click.argument("output", type=PATH)
@click.option("--speed", "speeds", type=_FACTOR, multiple=True, default=[1.0])
@click.option("--pitch", "pitches", type=_FACTOR, multiple=True)
@click.option("--target", is_flag=True, help="It is scored, so it needs a test set.")
def command(
    manifests: Path, output: Path, speeds: tuple[float], pitches: tuple[float], target: bool
) -> None:
    prepare_corpus(manifests, output, sorted(set(speeds)), sorted(set(pitches)), target)
