from pathlib import Path

import click

from espnet_ext.cli.options import FILE, FOLDER, PATH, device_option
from espnet_ext.fixmatch.chain import SpeechChain
from espnet_ext.fixmatch.reconstruct import reconstruct_part


@click.command()
@click.argument("tts", type=FOLDER)
@click.argument("part", type=FOLDER)
@click.argument("text", type=FILE)
@click.argument("output", type=PATH)
@device_option
def command(tts: Path, part: Path, text: Path, output: Path, device: str) -> None:
    reconstruct_part(SpeechChain.load(tts, device), part, text, output)
