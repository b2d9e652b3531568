from pathlib import Path

import click

from espnet_ext.cli.options import FILE, FOLDER, PATH
from espnet_ext.corpora.cmudict import read_cmudict
from espnet_ext.text.lexicon import Lexicon


@click.command()
@click.argument("own", type=FILE)
@click.argument("cmudict", type=FOLDER)
@click.argument("output", type=PATH)
def command(own: Path, cmudict: Path, output: Path) -> None:
    read_cmudict(cmudict).overridden_by(Lexicon.read(own)).write(output)
