from pathlib import Path

import click

from espnet_ext.cli.options import FILE, FOLDER, PATH
from espnet_ext.config import load
from espnet_ext.features.ivector_training import IvectorConfig, train_extractor


@click.command()
@click.argument("config", type=FILE)
@click.argument("dumps", type=FOLDER, nargs=-1, required=True)
@click.argument("output", type=PATH)
def command(config: Path, dumps: tuple[Path, ...], output: Path) -> None:
    train_extractor(dumps, load(IvectorConfig, config)).save(output)
