"""Parameter types and options that several commands take."""

from pathlib import Path

import click

from espnet_ext.lfmmi.engines import ENGINES

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
PATH = click.Path(path_type=Path)

engine_option = click.option(
    "--engine", type=click.Choice(ENGINES), default="native", show_default=True
)
device_option = click.option("--device", type=click.Choice(["cpu", "cuda"]), default="cpu")
shard_option = click.option("--shard", type=(int, int), default=(1, 1), metavar="NUMBER COUNT")
changes_option = click.option(
    "--set", "changes", type=(str, str), multiple=True, metavar="KEY VALUE"
)
