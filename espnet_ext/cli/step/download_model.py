from pathlib import Path

import click

from espnet_ext.cli.options import PATH
from espnet_ext.corpora.hub_download import fetch_model


@click.command()
@click.argument("name")
@click.argument("output", type=PATH)
@click.option("--language", metavar="CODE", help="The language of MMS's adapter, such as fra.")
def command(name: str, output: Path, language: str | None) -> None:
    fetch_model(name, output, language)
