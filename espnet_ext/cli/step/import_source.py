from pathlib import Path

import click

from espnet_ext.cli.options import PATH
from espnet_ext.config import require
from espnet_ext.data.manifests import write_parts
from espnet_ext.data.sources import read_parts


@click.command()
@click.argument("source", type=PATH)
@click.argument("output", type=PATH)
def command(source: Path, output: Path) -> None:
    parts = read_parts(source, output / "piped")
    require(bool(parts), f"{source} holds neither Kaldi directories nor Lhotse manifests")
    write_parts(output, parts)
