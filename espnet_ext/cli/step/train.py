from pathlib import Path

import click

from espnet_ext.cli.options import FILE, PATH
from espnet_ext.tasks.named import TASKS, task_named


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("name", type=click.Choice(list(TASKS)))
@click.option("--config", "configs", type=FILE, multiple=True, required=True)
@click.option("--network", type=PATH, required=True, help="Where the averaged network goes.")
@click.argument("espnet_options", nargs=-1, type=click.UNPROCESSED)
def command(
    name: str, configs: tuple[Path, ...], network: Path, espnet_options: tuple[str, ...]
) -> None:
    """Train with ESPnet's trainer. Other options, such as --data and --ngpu, go to the task."""
    task = task_named(name)
    task.train(task.parse(configs, espnet_options), network)
