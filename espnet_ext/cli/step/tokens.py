from pathlib import Path

import click

from espnet_ext.cli.options import FILE, PATH
from espnet_ext.config import load
from espnet_ext.data.tables import read_table
from espnet_ext.text.tokens import TokenConfig


@click.command()
@click.argument("config", type=FILE)
@click.argument("text", type=FILE)
@click.argument("output", type=PATH)
def command(config: Path, text: Path, output: Path) -> None:
    load(TokenConfig, config).learn(list(read_table(text).values())).save(output)
