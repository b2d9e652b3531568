from pathlib import Path

import click

from espnet_ext.cli.options import FILE, FOLDER, PATH, device_option, shard_option
from espnet_ext.data.shards import Shard
from espnet_ext.features.dump import dump_features
from espnet_ext.features.kinds import read_features
from espnet_ext.features.log_mel import LogMelFeatures


@click.command()
@click.argument("config", type=FILE)
@click.argument("data", type=FOLDER)
@click.argument("output", type=PATH)
@shard_option
@device_option
def command(config: Path, data: Path, output: Path, shard: tuple[int, int], device: str) -> None:
    dump_features(data, output, read_features(LogMelFeatures, config, device), Shard(*shard))
