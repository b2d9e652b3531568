from pathlib import Path

import click

from espnet_ext.cli.options import FILE, PATH
from espnet_ext.config import load
from espnet_ext.data.tables import read_table
from espnet_ext.st_transfer.nbest import read_nbest
from espnet_ext.text.tokens import TokenConfig


@click.command()
@click.argument("config", type=FILE)
@click.argument("texts", type=FILE, nargs=-1, required=True)
@click.argument("output", type=PATH)
def command(config: Path, texts: tuple[Path, ...], output: Path) -> None:
    """TEXTS are Kaldi text files, or *.nbest."""
    sentences: list[str] = []
    for path in texts:
        if path.suffix == ".nbest":
            sentences += (label.text for own in read_nbest([path]).values() for label in own)
        else:
            sentences += read_table(path).values()
    load(TokenConfig, config).learn(sentences).save(output)
