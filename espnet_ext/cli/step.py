"""`espnet-ext step NAME`: each function of `espnet_ext.steps` as a command."""

import importlib
import pkgutil

import click

from espnet_ext import progress, steps
from espnet_ext.runner.step_function import StepFunction

_MODULES = [
    importlib.import_module(f"{steps.__name__}.{module.name}")
    for module in pkgutil.iter_modules(steps.__path__)
]
_STEPS = [x for module in _MODULES for x in vars(module).values() if isinstance(x, StepFunction)]


@click.group("step", commands=[each.as_command() for each in _STEPS])
def command() -> None:
    """Run one step of a recipe. Each log in a work folder begins with such a command."""
    progress.write_to_log()
