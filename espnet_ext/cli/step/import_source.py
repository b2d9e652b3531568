from pathlib import Path

import click

from espnet_ext.cli.options import PATH
from espnet_ext.config import require
from espnet_ext.data.manifests import write_parts
from espnet_ext.data.sources import read_audio_folder, read_parts


@click.command()
@click.argument("source", type=PATH)
@click.argument("output", type=PATH)
@click.option("--unlabelled", is_flag=True, help="A folder of audio files will do too.")
def command(source: Path, output: Path, unlabelled: bool) -> None:
    parts = read_parts(source, output / "piped")
    if unlabelled and not parts:
        parts = {"unlabelled": read_audio_folder(source)}
        require(bool(parts["unlabelled"]), f"{source} holds no audio files")
    require(bool(parts), f"{source} holds neither Kaldi directories nor Lhotse manifests")
    write_parts(output, parts)
