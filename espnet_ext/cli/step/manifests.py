import importlib
from pathlib import Path

import click

from espnet_ext.cli.options import FOLDER, PATH


@click.command()
@click.argument("corpus")
@click.argument("corpus_dir", type=FOLDER)
@click.argument("output", type=PATH)
def command(corpus: str, corpus_dir: Path, output: Path) -> None:
    importlib.import_module(f"espnet_ext.corpora.{corpus}").prepare(corpus_dir, output)
