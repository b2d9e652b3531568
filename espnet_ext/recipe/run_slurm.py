"""slurm.pl: the tasks of a request as Slurm jobs, each of which runs run.pl on its node."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from espnet_ext.errors import InputError
from espnet_ext.recipe.launcher import Request, parse_request
from espnet_ext.recipe.shipped import ROOT
from espnet_ext.recipe.signals import exit_on_signals, signals_held_back
from espnet_ext.recipe.slurm_config import sbatch_command

_FILE_POLL_SECONDS = 0.1
_QUEUE_POLL_SECONDS = 1.0, 8.0  # at first, and for a long job; the controller is shared
_PATIENCE_SECONDS = 60  # with an ordinary wait in the queue
_ORDINARY_WAITS = ("None", "Priority", "Resources", "JobArrayTaskLimit", "Dependency", "BeginTime")
_ENDED = re.compile(
    "BOOT_FAIL|CANCELLED|COMPLETED|DEADLINE|FAILED|NODE_FAIL|OUT_OF_M.*|PREEMPTED|TIMEOUT"
)
_TAIL_LINES = 10
SLURM_PL = ROOT / "egs2/TEMPLATE/utils/slurm.pl"
RUN_PL = SLURM_PL.with_name("run.pl")


class Submission:
    """Tasks count from 0 here. One has succeeded only if it wrote its file `<task>.done`."""

    def __init__(self, request: Request) -> None:
        self._request, log = request, request.tasks[0].log
        self._folder = (log.parent / "q" / log.name).absolute()
        self._first_tasks: dict[str, int] = {}  # by job id
        self._reported: set[str] = set()

    def commands(self) -> Iterator[tuple[int, list[str]]]:
        """Each array's first task and sbatch line."""
        request, count = self._request, len(self._request.tasks)
        sbatch, *flags = sbatch_command(request.options)
        output = str(self._folder).replace("%", "%%") + "/%A_%a.log"
        flags = [f"--job-name={self._folder.stem}", *flags, f"--output={output}"]
        flags += ["--parsable", "--open-mode=append"]
        limit = f"%{request.count('max_jobs_run', 1)}" if "max_jobs_run" in request.options else ""
        most = _max_array_size() if count > 1 else 1
        for first in range(0, count, most):
            array = f"--array=0-{min(most, count - first) - 1}{limit}"
            yield first, [sbatch, *flags, array, str(self._folder / "job.sh"), str(first)]

    def submit(self) -> None:
        commands = list(self.commands())
        if self._folder.exists():
            cancel_orphans(self._folder)
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir(parents=True)
        (self._folder / "job.sh").write_bytes(os.fsencode(self._script()))
        for first, command in commands:
            if self._first_tasks and "max_jobs_run" in self._request.options:
                command.insert(-2, f"--dependency=afterany:{list(self._first_tasks)[-1]}")
            with signals_held_back():  # or a job could be queued whose id we never learn
                answer = _slurm(*command)
                if answer.returncode:
                    raise InputError(f"{shlex.join(command)} failed: {answer.stderr.strip()}")
                self._first_tasks[answer.stdout.split()[-1].partition(";")[0]] = first

    def wait(self) -> dict[int, str]:
        """Return the tasks that failed, each with Slurm's account of it."""
        waiting, failed = set(range(len(self._request.tasks))), {}
        started = asked = time.monotonic()
        shortest, longest = _QUEUE_POLL_SECONDS
        while waiting := waiting - self._done():
            time.sleep(_FILE_POLL_SECONDS)
            waited = time.monotonic() - started
            if time.monotonic() - asked < min(shortest + waited / 20, longest):
                continue
            asked, states = time.monotonic(), self._states()
            if states is None:
                continue
            for task in waiting - self._done():
                state, reason = states.get(task, ("CANCELLED", "no longer in the queue"))
                if state == "PENDING":
                    self._report_wait(reason, waited)
                elif _ENDED.fullmatch(state):
                    waiting.remove(task)
                    if state != "COMPLETED":  # its file may be slow to show on a shared disk
                        failed[task] = state if reason == "None" else f"{state} ({reason})"
        return failed

    def cancel(self) -> None:
        if self._first_tasks:
            _slurm("scancel", *self._first_tasks)

    def last_words(self, task: int) -> list[str]:
        """The ends of the task's log, and of what Slurm and run.pl said about it."""
        job, first = max((x for x in self._first_tasks.items() if x[1] <= task), key=lambda x: x[1])
        logs = self._request.tasks[task].log, self._folder / f"{job}_{task - first}.log"
        texts = (log.read_text(errors="replace") for log in logs if log.exists())
        return [line for text in texts for line in text.splitlines()[-_TAIL_LINES:]]

    def _script(self) -> str:
        request, folder = self._request, shlex.quote(str(self._folder))
        venv = os.environ.get("ESPNET_EXT_VENV")
        array = f'"{request.array}=$((task + {request.first}))"' if request.array else ""
        run_pl = [
            sys.executable,
            str(RUN_PL),
            "--num-threads",
            str(request.count("num_threads", 1)),
        ]
        lines = [
            "#!/usr/bin/env bash",
            "readonly task=$(($1 + SLURM_ARRAY_TASK_ID))",
            f"cd {shlex.quote(str(Path.cwd()))} || exit",
            f"export ESPNET_EXT_VENV={shlex.quote(venv)}" if venv else "",
            "if [[ -f path.sh ]]; then . ./path.sh; fi",
            f'{shlex.join(run_pl)} --restarts "${{SLURM_RESTART_COUNT:-0}}" {array} \\',
            f'    {shlex.join(request.words)} && touch {folder}/"$task.done"',
        ]
        return "\n".join(lines) + "\n"

    def _report_wait(self, reason: str, waited: float) -> None:
        is_notable = reason not in _ORDINARY_WAITS or waited > _PATIENCE_SECONDS
        if is_notable and reason not in self._reported:
            self._reported.add(reason)
            print(f"slurm.pl: waiting in the queue: {reason}", file=sys.stderr)

    def _done(self) -> set[int]:
        return {int(file.stem) for file in self._folder.glob("*.done")}

    def _states(self) -> dict[int, tuple[str, str]] | None:
        """Each task's state and reason, or None while the controller does not answer."""
        jobs = ",".join(self._first_tasks)
        answer = _slurm("squeue", "-h", "-r", "-t", "all", "-j", jobs, "-o", "%F|%K|%T|%r")
        if answer.returncode:
            return {} if "Invalid job id" in answer.stderr else None
        rows = (line.split("|", 3) for line in answer.stdout.splitlines())
        return {
            self._first_tasks[job] + int(index): (state, reason)
            for job, index, state, reason in rows
            if index.isdecimal()
        }


def cancel_orphans(folder: Path) -> None:
    """End the jobs that a killed slurm.pl left for logs in `folder`, as they would write on."""
    if not (shutil.which("squeue") and any(folder.rglob("job.sh"))):
        return
    while True:
        listing = _slurm("squeue", "-h", "-u", str(os.getuid()), "-o", "%F|%o").stdout
        rows = (line.split("|", 1) for line in listing.splitlines())
        if not (jobs := {job for job, script in rows if Path(script).is_relative_to(folder)}):
            return
        _slurm("scancel", *jobs)
        time.sleep(_QUEUE_POLL_SECONDS[0])


def _slurm(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)


def _max_array_size() -> int:
    config = _slurm("scontrol", "show", "config").stdout if shutil.which("scontrol") else ""
    found = re.search(r"^MaxArraySize\s*=\s*(\d+)", config, re.MULTILINE)
    return max(int(found[1]), 1) if found else 1001  # Slurm's default


def main(arguments: Sequence[str]) -> int:
    exit_on_signals()
    try:
        request = parse_request(arguments)
        submission = Submission(request)
        try:
            submission.submit()
            failed = submission.wait()
        except BaseException:
            submission.cancel()
            raise
    except (InputError, OSError) as error:
        print(f"slurm.pl: {error}", file=sys.stderr)
        return 1
    if failed:
        task = min(failed)
        count, log = f"{len(failed)} of {len(request.tasks)}", request.tasks[task].log
        summary = f"slurm.pl: {count} failed, as {failed[task]}; see {log}"
        print(summary, *submission.last_words(task), sep="\n", file=sys.stderr)
    return 1 if failed else 0
