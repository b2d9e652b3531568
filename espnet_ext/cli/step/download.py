import importlib
from pathlib import Path

import click

from espnet_ext.cli.options import PATH


@click.command()
@click.argument("corpus")
@click.argument("output", type=PATH)
def command(corpus: str, output: Path) -> None:
    output.mkdir(parents=True, exist_ok=True)
    importlib.import_module(f"espnet_ext.corpora.{corpus}").download(output)
