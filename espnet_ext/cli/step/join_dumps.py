from pathlib import Path

import click

from espnet_ext.cli.options import FOLDER, PATH
from espnet_ext.features.dump import join_dumps


@click.command()
@click.argument("shards", type=FOLDER, nargs=-1, required=True)
@click.argument("output", type=PATH)
def command(shards: tuple[Path, ...], output: Path) -> None:
    join_dumps(shards, output)
