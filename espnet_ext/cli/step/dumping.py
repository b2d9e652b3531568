"""The command that dumps features, for either kind of spectra."""

from collections.abc import Callable
from pathlib import Path

import click

from espnet_ext.cli.options import FILE, FOLDER, PATH, device_option, shard_option
from espnet_ext.data.shards import Shard
from espnet_ext.features.dump import dump_features
from espnet_ext.features.kinds import read_features


def dumping(spectra: Callable[..., object]) -> click.Command:
    @click.command()
    @click.argument("config", type=FILE)
    @click.argument("data", type=FOLDER)
    @click.argument("output", type=PATH)
    @click.option("--tests/--no-tests", default=True)
    @shard_option
    @device_option
    def command(
        config: Path, data: Path, output: Path, shard: tuple[int, int], device: str, tests: bool
    ) -> None:
        dump_features(data, output, read_features(spectra, config, device), Shard(*shard), tests)

    return command
