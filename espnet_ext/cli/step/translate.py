from pathlib import Path

import click

from espnet_ext.cli.options import FILE, FOLDER, PATH, device_option, shard_option
from espnet_ext.config import load
from espnet_ext.data.shards import Shard
from espnet_ext.data.tables import read_table
from espnet_ext.st_transfer.config import LabelConfig
from espnet_ext.st_transfer.translate import translate


@click.command()
@click.argument("config", type=FILE)
@click.argument("model", type=FOLDER)
@click.argument("data", type=FOLDER)
@click.argument("output", type=PATH)
@click.option("--languages", type=(str, str), required=True, metavar="FROM TO")
@shard_option
@device_option
def command(
    config: Path,
    model: Path,
    data: Path,
    output: Path,
    languages: tuple[str, str],
    shard: tuple[int, int],
    device: str,
) -> None:
    rows = (row for part in ("train", "dev") for row in read_table(data / part / "text").items())
    transcripts = dict(Shard(*shard).of(rows))
    translate(transcripts, model, languages, load(LabelConfig, config), output, device)
