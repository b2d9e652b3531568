"""slurm.pl: the tasks of a request as Slurm jobs, each of which runs run.pl on its node."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from espnet_ext.errors import InputError
from espnet_ext.runner import slurm_commands
from espnet_ext.runner.launcher import Request, parse_request
from espnet_ext.runner.locations import ROOT
from espnet_ext.runner.signals import exit_on_signals, signals_held_back
from espnet_ext.runner.slurm_config import sbatch_command

_FILE_POLL_SECONDS = 0.1
_QUEUE_POLL_SECONDS = 1.0, 8.0  # at first, and for a long job; the controller is shared
_PATIENCE_SECONDS = 60  # with an ordinary wait in the queue
_LATE_FILE_SECONDS = 75  # by default, NFS may show a folder as it was up to 60 s ago
_ORDINARY_WAITS = ("None", "Priority", "Resources", "JobArrayTaskLimit", "Dependency", "BeginTime")
_FAILED = re.compile("BOOT_FAIL|CANCELLED|DEADLINE|FAILED|NODE_FAIL|OUT_OF_M.*|PREEMPTED|TIMEOUT")
_FORGOTTEN = "UNKNOWN", "no longer in the queue, and it left no status file"
_TAIL_LINES = 10
SLURM_PL = ROOT / "egs2/TEMPLATE/utils/slurm.pl"
RUN_PL = SLURM_PL.with_name("run.pl")


class Submission:
    """Tasks count from 0 here. Each writes its status file, `<task>.done`, when it succeeds."""

    def __init__(self, request: Request) -> None:
        self._request, log = request, request.tasks[0].log
        self._folder = (log.parent / "q" / log.name).absolute()
        self._first_tasks: dict[str, int] = {}  # by job id
        self._cluster = ""  # named only if sbatch names it
        self._reported: set[str] = set()

    def commands(self) -> Iterator[tuple[int, list[str]]]:
        """Each job's first task and sbatch line. A job of several tasks is an array."""
        request, count = self._request, len(self._request.tasks)
        sbatch, *site_flags = sbatch_command(request.options)
        # The last flag wins, so the user's come after the config's.
        flags = [f"--job-name={self._folder.stem}", *site_flags, *request.sbatch_flags]
        flags += ["--parsable", "--open-mode=append"]
        folder = str(self._folder).replace("%", "%%")
        limit = f"%{request.options['max_jobs_run']}" if "max_jobs_run" in request.options else ""
        most = slurm_commands.most_tasks_in_a_job(flags) if count > 1 else 1
        for first in range(0, count, most):
            size = min(most, count - first)
            if size > 1:
                own = [f"--output={folder}/%A_%a.log", f"--array=0-{size - 1}{limit}"]
            else:
                own = [f"--output={folder}/%j_0.log"]
            yield first, [sbatch, *flags, *own, str(self._folder / "job.sh"), str(first)]

    def submit(self) -> None:
        commands = list(self.commands())
        if self._folder.exists():
            cancel_orphans(self._folder)
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir(parents=True)
        (self._folder / "job.sh").write_bytes(os.fsencode(self._script()))
        for first, command in commands:
            command[-2:-2] = self._flags_after_earlier_jobs(first)  # before the script's name
            with signals_held_back():  # or a job could be queued whose id we never learn
                job, self._cluster = slurm_commands.submit(command)
                self._first_tasks[job] = first
                if self._cluster:  # for cancel_orphans
                    (self._folder / "cluster").write_text(self._cluster)

    def wait(self) -> dict[int, str]:
        """Return the tasks that failed, each with Slurm's account of it."""
        waiting, failed = set(range(len(self._request.tasks))), {}
        ended_at: dict[int, float] = {}  # for tasks whose status file is overdue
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
                state, reason = states.get(task, _FORGOTTEN)
                if state in ("COMPLETED", "UNKNOWN"):
                    # Until a shared disk shows the status file, it may not show the outputs.
                    is_over = asked - ended_at.setdefault(task, asked) > _LATE_FILE_SECONDS
                    os.utime(self._folder)  # makes NFS fetch the folder's state again
                else:
                    is_over = bool(_FAILED.fullmatch(state))
                if state == "PENDING":
                    self._report_wait(reason, waited)
                if is_over:
                    waiting.remove(task)
                    if state != "COMPLETED":
                        failed[task] = state if reason == "None" else f"{state} ({reason})"
        return failed

    def cancel(self) -> None:
        if self._first_tasks:
            slurm_commands.cancel(self._first_tasks, self._cluster)

    def last_words(self, task: int) -> list[str]:
        """The ends of the task's log, and of what Slurm and run.pl said about it."""
        job, first = max((x for x in self._first_tasks.items() if x[1] <= task), key=lambda x: x[1])
        logs = self._request.tasks[task].log, self._folder / f"{job}_{task - first}.log"
        texts = (log.read_text(errors="replace") for log in logs if log.exists())
        return [line for text in texts for line in text.splitlines()[-_TAIL_LINES:]]

    def _flags_after_earlier_jobs(self, first: int) -> list[str]:
        """What keeps the jobs of one request on one cluster, and within --max-jobs-run."""
        flags = [f"--clusters={self._cluster}"] if self._cluster else []
        earlier = list(self._first_tasks)
        if earlier and "max_jobs_run" in self._request.options:
            tasks_in_a_job = first // len(earlier)
            jobs_at_once = max(self._request.count("max_jobs_run", 1) // tasks_in_a_job, 1)
            if len(earlier) >= jobs_at_once:
                flags.append(f"--dependency=afterany:{earlier[-jobs_at_once]}")
        return flags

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
            "readonly task=$(($1 + ${SLURM_ARRAY_TASK_ID:-0}))",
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
        rows = slurm_commands.task_states(self._first_tasks, self._cluster)
        if rows is None:
            return None
        states = {self._first_tasks[job] + index: (state, why) for job, index, state, why in rows}
        if any(state == "CANCELLED" for state, _ in states.values()):
            # Of an array's tasks that are cancelled before they start, Slurm lists only the last.
            for task in range(len(self._request.tasks)):
                states.setdefault(task, ("CANCELLED", "None"))
        return states


def cancel_orphans(folder: Path) -> None:
    """End the jobs that a killed slurm.pl left for logs in `folder`, as they would write on."""
    if not shutil.which("squeue"):
        return
    records = [script.with_name("cluster") for script in folder.rglob("job.sh")]
    for cluster in {record.read_text() if record.exists() else "" for record in records}:
        while jobs := slurm_commands.jobs_with_scripts_in(folder, cluster):
            slurm_commands.cancel(jobs, cluster)
            time.sleep(_QUEUE_POLL_SECONDS[0])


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
