from collections.abc import Iterable
from pathlib import Path

import click

from espnet_ext.cli.options import FILE, FOLDER, PATH
from espnet_ext.data.tables import read_table
from espnet_ext.st_transfer.parallel_text import read_pairs, write_parallel_text


@click.command()
@click.argument("source", type=FOLDER)
@click.argument("target", type=FOLDER)
@click.argument("output", type=PATH)
@click.option("--files", type=(FILE, FILE), help="Two files whose lines belong together.")
@click.option("--translations", type=FILE, help="Or those of SOURCE's training transcripts.")
def command(
    source: Path, target: Path, output: Path, files: tuple[Path, Path] | None, translations: Path
) -> None:
    pairs: Iterable[tuple[str, str]]
    if files:
        pairs = read_pairs(*files)
    else:
        human = read_table(translations)
        pairs = (
            (text, human.get(key, "")) for key, text in read_table(source / "train/text").items()
        )
    write_parallel_text(pairs, source, target, output)
