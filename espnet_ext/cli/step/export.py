from pathlib import Path

import click

from espnet_ext.cli.options import FILE, PATH
from espnet_ext.lfmmi.model_folder import export_model


@click.command()
@click.argument("corpus")
@click.argument("search", type=FILE)
@click.argument("parts", type=PATH, nargs=-1, required=True)
@click.argument("output", type=PATH)
def command(corpus: str, search: Path, parts: tuple[Path, ...], output: Path) -> None:
    export_model(corpus, search, list(parts), output)
