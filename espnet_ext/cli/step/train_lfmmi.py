from pathlib import Path

import click

from espnet_ext.cli.options import FILE, PATH
from espnet_ext.tasks.named import task_named


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--config", "configs", type=FILE, multiple=True, required=True)
@click.option(
    "--corpus",
    "corpora",
    type=(str, float, str, str, str),
    multiple=True,
    metavar="NAME WEIGHT DUMP LANG IVECTORS",
    help="IVECTORS may be empty. The config can list `corpora` instead.",
)
@click.option("--network", type=PATH, required=True, help="Where the averaged network goes.")
@click.argument("espnet_options", nargs=-1, type=click.UNPROCESSED)
def command(
    configs: tuple[Path, ...],
    corpora: tuple[tuple[str, float, str, str, str], ...],
    network: Path,
    espnet_options: tuple[str, ...],
) -> None:
    """Train with ESPnet's trainer. Other options, such as --output_dir and --ngpu, go to ESPnet."""
    task = task_named("lfmmi")
    args = task.parse(configs, espnet_options)
    keys = ("name", "weight", "dump", "lang", "ivectors")
    args.corpora = [*args.corpora, *(dict(zip(keys, each, strict=True)) for each in corpora)]
    task.train(args, network)
