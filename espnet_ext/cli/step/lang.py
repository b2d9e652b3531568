from pathlib import Path

import click

from espnet_ext.cli.options import FILE, FOLDER, PATH
from espnet_ext.config import load
from espnet_ext.lfmmi.lang import LangConfig, write_lang
from espnet_ext.text.cleaner import Cleaner


@click.command()
@click.argument("config", type=FILE)
@click.argument("data", type=FOLDER)
@click.argument("dump", type=FOLDER)
@click.argument("split", type=FOLDER)
@click.argument("output", type=PATH)
@click.option("--lexicon", type=FILE)
@click.option("--pseudo-labels", type=FILE)
def command(
    config: Path,
    data: Path,
    dump: Path,
    split: Path,
    output: Path,
    lexicon: Path | None,
    pseudo_labels: Path | None,
) -> None:
    write_lang(
        data, dump, lexicon, Cleaner.read(split), load(LangConfig, config), output, pseudo_labels
    )
