from pathlib import Path

import click
import yaml

from espnet_ext.cli.options import FILE, FOLDER, PATH, changes_option
from espnet_ext.cli.step.options import leak_log_option
from espnet_ext.config import build, read_yaml
from espnet_ext.data.leaks import leak_log
from espnet_ext.data.tables import read_table
from espnet_ext.st_transfer.config import LabelConfig
from espnet_ext.st_transfer.nbest import read_nbest
from espnet_ext.st_transfer.select import select_labels
from espnet_ext.st_transfer.translate import translation_files


@click.command()
@click.argument("config", type=FILE)
@click.argument("source", type=FOLDER)
@click.argument("target", type=FOLDER)
@click.argument("output", type=PATH)
@click.option("--shard", "shards", type=FOLDER, multiple=True, help="From `translate`.")
@click.option("--translations", type=FILE, help="By humans. They are the labels without --shard.")
@changes_option
@leak_log_option
def command(
    config: Path,
    source: Path,
    target: Path,
    output: Path,
    shards: tuple[Path, ...],
    translations: Path | None,
    changes: tuple[tuple[str, str], ...],
    leaks: Path | None,
) -> None:
    settings = read_yaml(config) | {key: yaml.safe_load(value) for key, value in changes}
    raw = (
        read_nbest(file for each in shards for file in translation_files(each)) if shards else None
    )
    human = read_table(translations) if translations else {}
    with leak_log(leaks) as log:
        select_labels(raw, human, source, target, build(LabelConfig, settings, config), output, log)
