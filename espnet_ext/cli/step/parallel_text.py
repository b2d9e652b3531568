from collections.abc import Iterable
from pathlib import Path

import click

from espnet_ext.cli.options import FILE, FOLDER, PATH
from espnet_ext.cli.step.options import leak_log_option
from espnet_ext.data.leaks import leak_log
from espnet_ext.data.tables import read_table
from espnet_ext.st_transfer.parallel_text import read_pairs, write_parallel_text


@click.command()
@click.argument("source", type=FOLDER)
@click.argument("target", type=FOLDER)
@click.argument("output", type=PATH)
@click.option("--files", type=(FILE, FILE), help="Two files whose lines belong together.")
@click.option("--translations", type=FILE, help="Or those of SOURCE's training transcripts.")
@leak_log_option
def command(
    source: Path,
    target: Path,
    output: Path,
    files: tuple[Path, Path] | None,
    translations: Path,
    leaks: Path | None,
) -> None:
    pairs: Iterable[tuple[str, str]]
    if files:
        pairs = read_pairs(*files)
    else:
        human = read_table(translations)
        pairs = (
            (text, human.get(key, "")) for key, text in read_table(source / "train/text").items()
        )
    with leak_log(leaks) as log:
        write_parallel_text(pairs, source, target, output, log)
