from pathlib import Path

import click

from espnet_ext.cli.options import FILE, FOLDER, PATH
from espnet_ext.lfmmi.decoding_graph import write_decoding_graph
from espnet_ext.lfmmi.units import Units
from espnet_ext.text.cleaner import Cleaner
from espnet_ext.text.lexicon import Lexicon


@click.command()
@click.argument("units", type=FILE)
@click.argument("arpa", type=FILE)
@click.argument("split", type=FOLDER)
@click.argument("output", type=PATH)
@click.option("--lexicon", type=FILE)
def command(units: Path, arpa: Path, split: Path, output: Path, lexicon: Path | None) -> None:
    words = Lexicon.read(lexicon) if lexicon else Lexicon()
    write_decoding_graph(Units.read(units), words, arpa, output)
    Cleaner.read(split).write(output)
