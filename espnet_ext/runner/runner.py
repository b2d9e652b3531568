"""Running the stale steps of a plan, independent ones side by side, also across stages."""

import fcntl
import shlex
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from espnet_ext.errors import InputError
from espnet_ext.files import files_under
from espnet_ext.runner.array_job import ArrayJob
from espnet_ext.runner.job import Job, launch_command, say
from espnet_ext.runner.keeper import Keeper
from espnet_ext.runner.launcher import parse_request
from espnet_ext.runner.plan import CHECK_STEP, Plan, Step
from espnet_ext.runner.records import Records
from espnet_ext.runner.run_slurm import SLURM_PL, Submission, cancel_orphans
from espnet_ext.runner.warm import WarmStarts

_POLL_SECONDS = 0.05
_MAX_THREADS = 8  # small networks gain nothing from more


@dataclass
class Runner:
    """`cores` is shared among the jobs that run at once, and `max_gpu_jobs` of them use GPUs."""

    plan: Plan
    work_dir: Path
    first_stage: int
    last_stage: int
    cores: int
    max_gpu_jobs: int = 1
    warm: WarmStarts | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.first_stage <= min(self.last_stage, max(self.plan.titles)):
            raise InputError(
                f"--stage must be from 0 to {max(self.plan.titles)}, and not after --stop-stage"
            )
        self._records = Records(self.work_dir)
        self._announced: set[int] = set()
        steps = self.plan.steps
        self._needs: dict[Step, set[Step]] = {}  # directly or not
        for index, step in enumerate(steps):
            direct = list(filter(step.reads_from, steps[:index]))
            self._needs[step] = set(direct).union(*(self._needs[each] for each in direct))
        self._refuse_overwritten_inputs()
        for step in self._wanted():
            if not shutil.which(step.launcher[0]):
                raise InputError(f"the launcher {step.launcher[0]} is not on PATH; see cmd.sh")
            # Steps replace their outputs, and a Kaldi user's folder may have a data/ of its own.
            taken = [path for path in step.work.outputs if files_under(path)]
            if taken and not self._records.was_started(step):
                raise InputError(
                    f"stage {step.stage} would overwrite {taken[0]}, which it did not make. "
                    "Move that, or use another --work-dir"
                )

    def dry_run(self) -> None:
        stale: list[Step] = []
        self._require_earlier_stages()
        for step in self._wanted():
            self._announce(step.stage)
            earlier = next((other.name for other in stale if other in self._needs[step]), None)
            reason = self._records.why_stale(step) or (earlier and f"{earlier} runs first")
            say(f"  {step.name}: " + (f"would run, as {reason}" if reason else "current"))
            if reason:
                stale.append(step)
                command = launch_command(step, self._log(step), self._threads(step))
                say(f"    {shlex.join(command)}")
                if Path(command[0]).resolve() == SLURM_PL:
                    for _, sbatch in Submission(parse_request(command[1:])).commands():
                        say(f"    {shlex.join(sbatch)}")

    def run(self) -> None:
        self.work_dir.mkdir(parents=True, exist_ok=True)
        with open(self.work_dir / ".lock", "w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"another run is using {self.work_dir}") from None
            self._records.reload()  # another run may have ended since they were read
            self._keeper = Keeper(self.work_dir, self._records)
            try:
                cancel_orphans(self.work_dir / "log")
                self._require_earlier_stages()
                # No job goes to the queue before the check of stage 0 has passed.
                self._run_steps([s for s in self._wanted() if s.stage == 0], lock.fileno())
                self._run_steps([s for s in self._wanted() if s.stage > 0], lock.fileno())
            finally:
                self._records.save()
                self._keeper.settle()

    def _refuse_overwritten_inputs(self) -> None:
        """Only a user's option can name what a step of the same run will write later."""
        outputs = [[path.resolve() for path in step.work.outputs] for step in self.plan.steps]
        for index, step in enumerate(self.plan.steps):
            later = {path for own in outputs[index:] for path in own}
            for path in map(Path.resolve, step.work.inputs):
                if not later.isdisjoint([path, *path.parents]):
                    raise InputError(
                        f"{path} is an input of this run, which would also overwrite it. "
                        "Copy it out of the work folder, or use another --work-dir"
                    )

    def _wanted(self) -> list[Step]:
        stages = range(self.first_stage, self.last_stage + 1)
        return [s for s in self.plan.steps if s.stage in stages or s.name == CHECK_STEP]

    def _announce(self, stage: int) -> None:
        if stage not in self._announced:
            self._announced.add(stage)
            say(f"Stage {stage}: {self.plan.titles[stage]}")

    def _require_earlier_stages(self) -> None:
        """Whatever the wanted steps read, directly or not, must be current."""
        wanted = self._wanted()
        needed = set().union(*(self._needs[step] for step in wanted))
        for step in self.plan.steps:
            if step in needed and step not in wanted and (reason := self._records.why_stale(step)):
                raise InputError(
                    f"stage {step.stage} ({self.plan.titles[step.stage]}) must run first: for "
                    f"{step.name}, {reason}. Start from --stage {step.stage}"
                )

    def _run_steps(self, steps: list[Step], lock: int) -> None:
        waiting: list[Step] = list(steps)
        stale: list[Step] = []
        running: dict[Job, dict[Step, dict[str, str]]] = {}  # with each step's inputs at its start
        failure: InputError | None = None
        try:
            self._admit(waiting, stale, [])
            while running or (stale and not failure):
                while stale and not failure and self._fits(stale[0], list(running)):
                    array = stale[0].array
                    group = [s for s in stale if s.array == array] if array else stale[:1]
                    stale = [step for step in stale if step not in group]
                    inputs = {step: self._records.snapshot(step) for step in group}
                    running[self._start(group, lock)] = inputs
                time.sleep(_POLL_SECONDS)
                for job in list(running):
                    if job.process.poll() is None:
                        job.show_progress()
                        continue
                    for step, snapshot in running.pop(job).items():
                        self._records.end(step, snapshot if job.has_finished(step) else None)
                    try:
                        job.finish()
                    except InputError as error:  # the others finish, so that their work is kept
                        failure = failure or error
                        if running:
                            say(f"  {job.name}: failed; waiting for the running jobs")
                    if not failure:
                        self._admit(waiting, stale, [s for own in running.values() for s in own])
        finally:
            for job, steps_of_job in running.items():
                job.stop()
                for step in steps_of_job:
                    self._records.end(step, None)
        if failure:
            raise failure

    def _start(self, steps: list[Step], lock: int) -> Job:
        for step in steps:
            self._records.begin(step, self._keeper.make_way_for(step))
        if not steps[0].array:
            step, threads = steps[0], self._threads(steps[0])
            is_warm = bool(self.warm and self.warm.is_ready_for(step, threads))
            return Job(step, self._log(step), threads, lock, is_warm)
        at_once = min(self.max_gpu_jobs if steps[0].gpus else self.cores, len(steps))
        return ArrayJob(steps, self.work_dir / "log", at_once, lock)

    def _admit(self, waiting: list[Step], stale: list[Step], running: list[Step]) -> None:
        """Move each step whose inputs are settled from `waiting` to `stale`, or skip it."""
        for step in list(waiting):
            if self._needs[step].intersection([*waiting, *stale, *running]):
                continue
            self._announce(step.stage)
            waiting.remove(step)
            if not (reason := self._records.why_stale(step)):
                say(f"  {step.name}: current")
                continue
            if self._records.was_started(step):
                say(f"  {step.name}: stale, as {reason}")
            stale.append(step)
            # What most others wait for goes first, so that no core is idle at the end.
            stale.sort(key=lambda each: -sum(each in needs for needs in self._needs.values()))

    def _fits(self, step: Step, running: list[Job]) -> bool:
        if step.array:  # it takes all cores, and its other steps may still wait for what runs
            return not running
        if step.gpus and sum(job.step.gpus > 0 for job in running) >= self.max_gpu_jobs:
            return False
        return self._threads(step) + sum(job.threads for job in running) <= self.cores

    def _threads(self, step: Step) -> int:
        """Trainings that can overlap share the cores. It ignores timing, so that results repeat."""
        if not step.runs_network or step.gpus or step.array:
            return min(max(step.gpus, 1), self.cores)
        if step.takes_all_cores:
            return min(self.cores, 2 * _MAX_THREADS)
        overlapping = sum(
            other.runs_network and other not in self._needs[step] and step not in self._needs[other]
            for other in self.plan.steps
        )
        return min(max(self.cores // overlapping, 1), _MAX_THREADS)

    def _log(self, step: Step) -> Path:
        return self.work_dir / "log" / f"{step.name}.log"
