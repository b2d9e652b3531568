from pathlib import Path

import click

from espnet_ext.cli.options import FOLDER, PATH
from espnet_ext.nets.whisper_decoder import cut_decoder


@click.command()
@click.argument("model", type=FOLDER)
@click.argument("language")
@click.argument("output", type=PATH)
def command(model: Path, language: str, output: Path) -> None:
    cut_decoder(model, language, output)
