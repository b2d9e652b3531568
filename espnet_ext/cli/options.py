"""Parameter types and options that several commands take."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from espnet_ext.lfmmi.engines import ENGINES

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
PATH = click.Path(path_type=Path)

engine_option = click.option(
    "--engine", type=click.Choice(ENGINES), default="native", show_default=True
)
device_option = click.option("--device", type=click.Choice(["cpu", "cuda"]), default="cpu")
allow_commands_option = click.option(
    "--allow-commands",
    is_flag=True,
    help="Let a wav.scp run any shell command, not only audio decoders.",
)
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace existing output files.")
shard_option = click.option("--shard", type=(int, int), default=(1, 1), metavar="NUMBER COUNT")
changes_option = click.option(
    "--set", "changes", type=(str, str), multiple=True, metavar="KEY VALUE"
)


def scorer_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """An LF-MMI network with its graph, and the dumped corpus that it scores."""
    for name in ("--network", "--graph", "--dump"):
        command = click.option(name, type=FOLDER, required=True)(command)
    for name in ("--ivectors", "--rescorer"):
        command = click.option(name, type=FOLDER)(command)
    return click.option("--corpus", required=True)(device_option(command))
