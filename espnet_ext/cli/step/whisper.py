from pathlib import Path

import click

from espnet_ext.cli.options import FOLDER, PATH, device_option
from espnet_ext.whisper_baseline import Whisper, decode_with_whisper


@click.command()
@click.argument("model", type=FOLDER)
@click.argument("data", type=FOLDER)
@click.argument("output", type=PATH)
@click.option("--language")
@click.option("--test-set", "names", multiple=True)
@device_option
def command(
    model: Path, data: Path, output: Path, language: str | None, names: tuple[str, ...], device: str
) -> None:
    decode_with_whisper(Whisper(model, language, device), data, names, output)
