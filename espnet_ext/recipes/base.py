"""What every recipe has: the options of a run, and the ways to add a step to its plan."""

import argparse
import os
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

from espnet_ext.config import require
from espnet_ext.errors import InputError, unknown_name
from espnet_ext.recipes.layout import SeedFolder, WorkFolder, seed_folders
from espnet_ext.recipes.options import NOT_NEGATIVE, POSITIVE, between, flag_of, option, options_of
from espnet_ext.runner.locations import TEMPLATE
from espnet_ext.runner.plan import Plan, Step, Work, shell_work
from espnet_ext.steps import set_up

_LOCAL_LAUNCHER = "run.pl"
_SLURM_CORES, _SLURM_GPU_JOBS = 32, 8
_SEED = between(0, 2**31 - 1)


class Stage(NamedTuple):
    """From the shell driver. Its steps come from the recipe's method `stage_<name>`."""

    number: int
    name: str
    launcher: str
    title: str


class ShellStep(NamedTuple):
    """From the user's local/steps.sh."""

    stage: int
    name: str
    launcher: str
    command: str


class TrainerOptions(NamedTuple):
    """From --train-args."""

    words: list[str]
    max_epoch: int | None
    without_max_epoch: list[str]


def config_option(about: str) -> Any:
    """For a field `<kind>_config`, whose default is conf/<kind>.yaml of the recipe or template."""
    return option(None, "FILE", about)


def espnet_options(**values: Any) -> list[str | Path]:
    """ESPnet's command line for the `values` that are not None. Paths stay paths."""
    words: list[str | Path] = []
    for key, value in values.items():
        if value is not None:
            words += [f"--{key}", value if isinstance(value, Path) else str(value)]
    return words


@dataclass(kw_only=True)
class Recipe:
    """A run's options, and its plan. Subclasses add options, checks and stages.

    Attributes:
        folder: the recipe's own, with run.sh and conf/.
        called_from: where the user is.
        gpu_launcher: `$cuda_cmd`. A job with a GPU goes through it, whatever its stage.
        decisive_stage: what it writes decides the later stages, so those are planned after it.
        shares_cores: networks run side by side. Otherwise each gets all cores in turn.
    """

    template_name: ClassVar[str]
    decisive_stage: ClassVar[int | None] = None
    shares_cores: ClassVar[bool] = True
    folder: Path
    called_from: Path
    gpu_launcher: str = _LOCAL_LAUNCHER
    shell_steps: Sequence[ShellStep] = ()
    _plan: Plan = field(default_factory=Plan)

    stage: int = option(0, "N", "the first stage to run", check=NOT_NEGATIVE)
    stop_stage: int = option(12, "N", "the last stage to run", check=NOT_NEGATIVE)
    list_stages: bool = option(False, "", "show the stages")
    dry_run: bool = option(False, "", "show what would run, and why")
    work_dir: Path = option(None, "DIR", "where everything is written (work)", exists=False)
    cmd_backend: Literal["local", "slurm"] = option("local", "local|slurm", "where jobs run")
    cores: int | None = option(
        None, "N", "CPU cores that the running jobs share (all; 32 on Slurm)", check=POSITIVE
    )
    ngpu: int = option(0, "N", "GPUs for a training, on each node", check=NOT_NEGATIVE)
    gpu_jobs: int | None = option(
        None, "N", "jobs with GPUs that run at once (1; 8 on Slurm)", check=POSITIVE
    )
    num_nodes: int = option(1, "N", "nodes for each training, on Slurm", check=POSITIVE)
    mixed_precision: bool = option(False, "", "train with mixed precision, on GPUs")
    nj: int = option(1, "N", "jobs for each corpus's features and translations", check=POSITIVE)
    seed: int | None = option(None, "N", "the seed of every training (0)", check=_SEED)
    seeds: list[int] = option(
        [], '"N..."', "train with each of these, and report means and their spread", check=_SEED
    )
    train_args: str = option(
        "", '"ARG..."', 'more options for ESPnet\'s trainer, such as "--max_epoch 30"'
    )

    def __post_init__(self) -> None:
        self.work = WorkFolder(self.work_dir or self.folder / "work")
        for name in options_of(self):
            if name.endswith("_config") and getattr(self, name) is None:
                setattr(self, name, self.shipped_config(name.removesuffix("_config")))

    def plan(self, stages: Sequence[Stage], last: int | None = None) -> Plan:
        """Of the stages up to `last`, or of all."""
        for own in self.shell_steps:
            is_known = any(own.stage == stage.number for stage in stages)
            require(is_known, f"{own.name}: there is no stage {own.stage}")
        self.check_options()
        own_steps = {
            x: shell_work(shlex.split(x.command), self.work.root) for x in self.shell_steps
        }
        self._require_paths(made=[path for work in own_steps.values() for path in work.outputs])
        for stage in (each for each in stages if last is None or each.number <= last):
            self._stage = stage
            self._plan.titles[stage.number] = stage.title
            add_steps = getattr(self, f"stage_{stage.name}", None)
            if add_steps is None:
                raise InputError(f"the driver names a stage that this recipe lacks: {stage.name}")
            add_steps()
            for own, work in own_steps.items():
                if own.stage == stage.number:
                    self._add(Step(own.stage, own.name, shlex.split(own.launcher), work))
        return self._plan

    def add_steps_to(self, other: Recipe, *stages: str) -> None:
        """Add the steps of these stages to the stage that `other` is planning."""
        self._plan = other._plan
        for name in stages:
            self._stage = other._stage._replace(name=name)
            getattr(self, f"stage_{name}")()

    def check_options(self) -> None:
        """What concerns several options. A subclass calls this first, and then checks its own."""
        require(self.ngpu > 0 or not self.mixed_precision, "--mixed-precision needs --ngpu")
        require(self.seed is None or not self.seeds, "give --seed or --seeds, not both")
        on_slurm = "slurm.pl" in self.gpu_launcher
        require(self.num_nodes == 1 or on_slurm, "--num-nodes needs --cmd-backend slurm")

    def stage_set_up(self) -> None:
        if self.ngpu:  # on the GPU's node, as a login node's driver says nothing about it
            self.add_inference("check_gpu", set_up.check_gpu.planned())

    def shipped_config(self, kind: str) -> Path:
        own = self.folder / "conf" / f"{kind}.yaml"
        return own if own.is_file() else self.template_config(kind)

    def template_config(self, kind: str) -> Path:
        return TEMPLATE / self.template_name / "conf" / f"{kind}.yaml"

    @property
    def is_decided(self) -> bool:
        """Whether the work folder has what the `decisive_stage` writes."""
        return True

    @property
    def core_count(self) -> int:
        on_slurm = self.cmd_backend == "slurm"
        return self.cores or (_SLURM_CORES if on_slurm else len(os.sched_getaffinity(0)))

    @property
    def gpu_job_count(self) -> int:
        return self.gpu_jobs or (_SLURM_GPU_JOBS if self.cmd_backend == "slurm" else 1)

    @property
    def device(self) -> str:
        return "cuda" if self.ngpu else "cpu"

    @cached_property
    def seed_folders(self) -> list[SeedFolder]:
        return seed_folders(self.work, self.seeds if self.seed is None else [self.seed])

    @cached_property
    def trainer_options(self) -> TrainerOptions:
        parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
        parser.add_argument("--max_epoch", type=int)
        try:
            found, others = parser.parse_known_args(words := shlex.split(self.train_args))
        except (ValueError, argparse.ArgumentError) as error:
            raise InputError(f"--train-args: {error}") from None
        return TrainerOptions(words, found.max_epoch, others)

    def add(self, name: str, work: Work, **details: Any) -> None:
        """A job for the stage's launcher, by default on one core. `details` are `Step`'s fields."""
        launcher = self.gpu_launcher if details.get("gpus") else self._stage.launcher
        self._add(Step(self._stage.number, name, shlex.split(launcher), work, **details))

    def add_local(self, name: str, work: Work) -> None:
        """A short job or a download. It stays on this machine, as nodes are often offline."""
        self._add(Step(self._stage.number, name, [_LOCAL_LAUNCHER], work))

    def add_inference(self, name: str, work: Work, **details: Any) -> None:
        """A long pass of a network: on one GPU if the run has any, else on a share of the cores."""
        self.add(name, work, gpus=min(self.ngpu, 1), runs_network=True, **details)

    def add_training(self, name: str, work: Work, array: str = "") -> None:
        """ESPnet's trainer, on all its GPUs and nodes."""
        launcher = shlex.split(self.gpu_launcher if self.ngpu else self._stage.launcher)
        work.command += ["--ngpu", str(self.ngpu)]
        work.command += ["--use_amp", "true"] if self.mixed_precision else []
        if self.num_nodes > 1:  # as espnet2.bin.launch does it
            srun = ["srun", "--export=ALL", "--whole", "--kill-on-bad-exit=1"]
            work.command = [*srun, *work.command, "--dist_launcher", "slurm"]
            launcher += ["--num-nodes", str(self.num_nodes)]
        self._add(Step(self._stage.number, name, launcher, work, self.ngpu, True, array))

    def _add(self, step: Step) -> None:
        is_new = all(step.name != other.name for other in self._plan.steps)
        require(is_new, f"two steps are named {step.name}")
        step.takes_all_cores = step.runs_network and not self.shares_cores
        self._plan.steps.append(step)

    def _require_paths(self, made: list[Path]) -> None:
        """What an option names must exist, unless one of the user's own steps makes it."""
        for name, own in options_of(self).items():
            value = getattr(self, name)
            for path in value.values() if isinstance(value, dict) else [value]:
                if own.exists and isinstance(path, Path):
                    is_there = path.exists() or any(map(path.is_relative_to, made))
                    require(is_there, f"{flag_of(name)}: {path} does not exist")


def require_known_systems(systems: Sequence[str], known: Iterable[str]) -> None:
    require(bool(systems), "--systems needs a name")
    for name in systems:
        if name not in known:
            raise InputError(unknown_name("system", name, known))
