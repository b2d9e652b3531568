"""Options that several steps take."""

from collections.abc import Callable
from typing import Any

import click

from espnet_ext.cli.options import FOLDER, PATH

leak_log_option = click.option("--leaks", type=PATH, help="Where to record what was filtered.")


def metric_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The arguments of `metric_for`."""
    command = click.option("--split", type=FOLDER, required=True)(command)
    command = click.option("--metric", type=click.Choice(["wer", "cer"]))(command)
    return click.option("--spoken", default="", help="The language's code.")(command)
