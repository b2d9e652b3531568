import importlib
import sys
from pathlib import Path

import click

from espnet_ext.cli.options import PATH
from espnet_ext.cli.step import VERSIONS
from espnet_ext.files import read_json, read_text
from espnet_ext.recipe.plan import parse_plan
from espnet_ext.recipe.runner import Runner
from espnet_ext.recipe.signals import exit_on_signals
from espnet_ext.recipe.warm import WarmStarts
from espnet_ext.scoring.markdown import DETAILS_HEADING
from espnet_ext.scoring.verdict import closing_lines
from espnet_ext.tasks.named import task_named

_SHARED_IMPORTS = ("lhotse", "matplotlib.figure", "torch._dynamo", "torch.utils.tensorboard")


@click.command()
@click.option("--work-dir", type=PATH, required=True)
@click.option("--stage", type=int, required=True)
@click.option("--stop-stage", type=int, required=True)
@click.option("--cores", type=click.IntRange(1), required=True)
@click.option("--gpu-jobs", type=click.IntRange(1), required=True)
@click.option("--mode", type=click.Choice(["run", "dry-run", "list-stages"]), default="run")
def command(
    work_dir: Path, stage: int, stop_stage: int, cores: int, gpu_jobs: int, mode: str
) -> None:
    plan = parse_plan(sys.stdin.buffer.read())
    if mode == "list-stages":
        for number, title in sorted(plan.titles.items()):
            click.echo(f"{number:2} {title}")
        return
    for step in plan.steps:
        if "step" in step.command:
            step.version = VERSIONS.get(step.command[step.command.index("step") + 1], 1)
    exit_on_signals()
    warm = WarmStarts(plan, _preload)
    runner = Runner(plan, work_dir.absolute(), stage, stop_stage, cores, gpu_jobs, warm)
    if mode == "dry-run":
        runner.dry_run()
        return
    runner.run()
    if stop_stage >= max(plan.titles):
        exp = work_dir / "exp"
        click.echo("\n" + read_text(exp / "RESULTS.md").partition(DETAILS_HEADING)[0], nl=False)
        click.echo(f"More in {exp / 'RESULTS.md'} and report.html")
        click.echo("\n".join(closing_lines(read_json(exp / "results.json"), exp)))


def _preload() -> None:
    task_named("asr")
    for name in _SHARED_IMPORTS:
        importlib.import_module(name)
