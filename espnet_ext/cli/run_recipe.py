"""What a recipe's shell driver hands over to: it makes the plan, and runs the stale steps."""

import importlib
from functools import partial
from pathlib import Path

import click

from espnet_ext.cli.options import PATH
from espnet_ext.files import read_json, read_text
from espnet_ext.recipes.base import Recipe, ShellStep, Stage
from espnet_ext.recipes.methods import METHODS
from espnet_ext.recipes.options import help_text, parse_options
from espnet_ext.runner.plan import Plan
from espnet_ext.runner.runner import Runner
from espnet_ext.runner.signals import exit_on_signals
from espnet_ext.runner.warm import WarmStarts
from espnet_ext.scoring.markdown import DETAILS_HEADING
from espnet_ext.scoring.verdict import closing_lines
from espnet_ext.tasks.named import task_named

_SHARED_IMPORTS = ("lhotse", "matplotlib.figure", "torch._dynamo", "torch.utils.tensorboard")


@click.command()
@click.argument("method", type=click.Choice(list(METHODS)))
@click.option("--called-from", type=PATH, required=True, help="Where paths in OPTIONS count from.")
@click.option("--gpu-launcher", required=True)
@click.option("--stage", "stages", type=(int, str, str, str), multiple=True)
@click.option("--shell-step", "shell_steps", type=(int, str, str, str), multiple=True)
@click.argument("options", nargs=-1)
def command(
    method: str,
    called_from: Path,
    gpu_launcher: str,
    stages: tuple[tuple[int, str, str, str], ...],
    shell_steps: tuple[tuple[int, str, str, str], ...],
    options: tuple[str, ...],
) -> None:
    """Run the recipe in the current folder. egs2/TEMPLATE/driver.sh calls this."""
    if "--help" in options or "-h" in options:
        click.echo(help_text(METHODS[method]))
        return
    new_recipe = partial(
        METHODS[method],
        folder=Path.cwd(),
        called_from=called_from,
        gpu_launcher=gpu_launcher,
        shell_steps=[ShellStep(*fields) for fields in shell_steps],
    )
    recipe = new_recipe(**parse_options(METHODS[method], options, called_from))
    if recipe.list_stages:
        click.echo("\n".join(f"{number:2} {title}" for number, *_, title in stages))
        return
    exit_on_signals()
    all_stages, decisive = [Stage(*fields) for fields in stages], recipe.decisive_stage
    if decisive is not None and recipe.stage <= decisive:
        _run(recipe, recipe.plan(all_stages, decisive))
        if recipe.dry_run and not recipe.is_decided:
            click.echo(f"The later stages depend on what stage {decisive} chooses")
            return
        if recipe.stop_stage <= decisive:
            return
        recipe = new_recipe(**parse_options(METHODS[method], options, called_from))
        recipe.stage = decisive + 1
    _run(recipe, recipe.plan(all_stages))
    if recipe.stop_stage >= all_stages[-1].number and not recipe.dry_run:
        _print_results(recipe.work.exp)


def _run(recipe: Recipe, plan: Plan) -> None:
    runner = Runner(
        plan,
        recipe.work.root,
        first_stage=recipe.stage,
        last_stage=recipe.stop_stage,
        cores=recipe.core_count,
        max_gpu_jobs=recipe.gpu_job_count,
        warm=WarmStarts(plan, _preload),
    )
    if recipe.dry_run:
        runner.dry_run()
    else:
        runner.run()


def _print_results(exp: Path) -> None:
    click.echo("\n" + read_text(exp / "RESULTS.md").partition(DETAILS_HEADING)[0], nl=False)
    click.echo(f"More in {exp / 'RESULTS.md'} and report.html")
    click.echo("\n".join(closing_lines(read_json(exp / "results.json"), exp)))


def _preload() -> None:
    task_named("asr")
    for name in _SHARED_IMPORTS:
        importlib.import_module(name)
