from pathlib import Path

import click

from espnet_ext.cli.options import PATH
from espnet_ext.corpora.download import fetch_model


@click.command()
@click.argument("name")
@click.argument("output", type=PATH)
def command(name: str, output: Path) -> None:
    fetch_model(name, output)
