from pathlib import Path

import click

from espnet_ext.cli.options import FILE, FOLDER, PATH
from espnet_ext.features.ivector import IvectorExtractor
from espnet_ext.features.ivector_training import dump_ivectors


@click.command()
@click.argument("extractor", type=FILE)
@click.argument("dump", type=FOLDER)
@click.argument("output", type=PATH)
@click.option("--per", type=click.Choice(["utterance", "speaker"]), default="utterance")
def command(extractor: Path, dump: Path, output: Path, per: str) -> None:
    dump_ivectors(IvectorExtractor.load(extractor), dump, output, per == "speaker")
