from pathlib import Path

import click

from espnet_ext.cli.options import FILE, FOLDER, PATH, shard_option
from espnet_ext.config import load
from espnet_ext.data.shards import Shard
from espnet_ext.features.dump import dump_features
from espnet_ext.features.spectral import SpectralFeatures


@click.command()
@click.argument("config", type=FILE)
@click.argument("data", type=FOLDER)
@click.argument("output", type=PATH)
@shard_option
def command(config: Path, data: Path, output: Path, shard: tuple[int, int]) -> None:
    dump_features(data, output, load(SpectralFeatures, config), Shard(*shard))
