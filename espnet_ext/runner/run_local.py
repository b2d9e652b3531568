"""run.pl: the tasks of a request as processes on this machine."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from typing import IO, Any

from espnet_ext.errors import InputError
from espnet_ext.runner.launcher import Request, Task, parse_request
from espnet_ext.runner.signals import exit_on_signals, restore_signals, signals_held_back

_POLL_SECONDS = 0.02
_GRACE_SECONDS = 5
Start = Callable[[str, IO[bytes]], Any]  # a command and its log -> the leader of a process group


def _become_job() -> None:
    os.setpgrp()  # so that a whole pipeline can be stopped
    restore_signals()


def _in_bash(command: str, log: IO[bytes]) -> Any:
    return subprocess.Popen(
        ["bash", "-o", "pipefail", "-c", command],
        stdout=log,
        stderr=log,
        stdin=subprocess.DEVNULL,
        preexec_fn=_become_job,
        close_fds=False,  # a recipe's lock stays held while any of its jobs lives
    )


class _Running:
    def __init__(self, task: Task, keeps_log: bool, start: Start) -> None:
        self.task, self._started = task, time.monotonic()
        task.log.parent.mkdir(parents=True, exist_ok=True)
        header = "".join(f"# {line}\n" for line in task.command.split("\n"))
        if not keeps_log:
            task.log.write_bytes(b"")
        with open(task.log, "ab", buffering=0) as log:
            log.write(os.fsencode(f"{header}# Started at {time.ctime()}\n"))
            self.process = start(task.command, log)

    def close_log(self, threads: int) -> None:
        seconds = round(time.monotonic() - self._started)
        with open(self.task.log, "a", encoding="utf-8") as log:
            log.write(f"# Accounting: time={seconds} threads={threads}\n")
            log.write(f"# Ended (code {self.process.returncode}) at {time.ctime()}\n")

    def stop(self) -> None:
        for kind in (signal.SIGTERM, signal.SIGKILL):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, kind)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(_GRACE_SECONDS)


def run_tasks(request: Request, start: Start) -> list[_Running]:
    """Return the tasks that failed."""
    threads = request.count("num_threads", 1)
    most = request.count("max_jobs_run", max((os.cpu_count() or 1) // threads, 1))
    is_requeued = request.options.get("restarts", "0") != "0"  # from slurm.pl
    waiting = list(reversed(request.tasks))
    running: list[_Running] = []
    failed = []
    try:
        while waiting or running:
            while waiting and len(running) < most:
                with signals_held_back():  # or a job could start that we never learn of
                    running.append(_Running(waiting.pop(), is_requeued, start))
            time.sleep(_POLL_SECONDS)
            for each in [each for each in running if each.process.poll() is not None]:
                running.remove(each)
                each.close_log(threads)
                failed += [each] if each.process.returncode else []
    finally:
        for each in running:
            each.stop()
            each.close_log(threads)
    return failed


def main(arguments: Sequence[str], start: Start = _in_bash) -> int:
    exit_on_signals()
    try:
        request = parse_request(arguments)
        failed = run_tasks(request, start)
    except (InputError, OSError) as error:
        print(f"run.pl: {error}", file=sys.stderr)
        return 1
    if failed:
        code = failed[0].process.returncode
        cause = f"signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"status {code}"
        count = f"{len(failed)} of {len(request.tasks)}"
        print(f"run.pl: {count} failed, with {cause}; see {failed[0].task.log}", file=sys.stderr)
    return 1 if failed else 0
