import importlib
import shutil
from pathlib import Path

import click

from espnet_ext.cli.options import PATH


@click.command()
@click.argument("corpus")
@click.argument("output", type=PATH)
def command(corpus: str, output: Path) -> None:
    shutil.rmtree(output, ignore_errors=True)
    output.mkdir(parents=True)
    importlib.import_module(f"espnet_ext.corpora.{corpus}").download(output)
