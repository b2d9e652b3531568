from pathlib import Path

import click

from espnet_ext.cli.options import FILE, PATH
from espnet_ext.model_folder import METHODS, export_model


@click.command()
@click.argument("corpus")
@click.argument("search", type=FILE)
@click.argument("parts", type=PATH, nargs=-1, required=True)
@click.argument("output", type=PATH)
@click.option("--method", type=click.Choice(METHODS), default="lfmmi")
def command(corpus: str, search: Path, parts: tuple[Path, ...], output: Path, method: str) -> None:
    export_model(method, corpus, search, list(parts), output)
