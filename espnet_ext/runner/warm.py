"""Local jobs as forks of the runner, which imports torch and ESPnet once for all of them.

Those imports would take a fifth of a small recipe's time. run.pl still keeps the log of each job.
"""

import gc
import io
import multiprocessing
import os
import runpy
import shlex
import shutil
import sys
from collections.abc import Callable
from contextlib import redirect_stderr
from functools import partial
from pathlib import Path
from typing import IO, Any

from setproctitle import setproctitle

from espnet_ext.runner import run_local
from espnet_ext.runner.plan import CHECK_STEP, Plan, Step
from espnet_ext.runner.run_slurm import RUN_PL
from espnet_ext.runner.signals import restore_signals


class WarmStarts:
    """`preload` imports what the steps share. It is called once a step needs most of that."""

    def __init__(self, plan: Plan, preload: Callable[[], object]) -> None:
        self._preload, self._is_loaded = preload, False
        launchers = {" ".join(step.launcher) for step in plan.steps}
        self._is_possible = (
            all(Path(shutil.which(each) or "").resolve() == RUN_PL for each in launchers)
            # Neither CUDA nor a pool of threads survives a fork.
            and not any(step.gpus for step in plan.steps)
            and os.environ.get("OMP_NUM_THREADS") == "1"
        )

    def is_ready_for(self, step: Step, threads: int) -> bool:
        if not (
            self._is_possible and threads == 1 and step.work.command[:2] == ["espnet-ext", "step"]
        ):
            return False
        if not self._is_loaded and (step.runs_network or step.name == CHECK_STEP):
            os.environ["CUDA_VISIBLE_DEVICES"] = ""  # ESPnet would start CUDA on import
            with redirect_stderr(io.StringIO()):  # ESPnet says that it lacks flash attention
                self._preload()
            gc.freeze()  # so that the forks share these pages
            self._is_loaded = True
        return self._is_loaded


class Fork:
    """As much of `subprocess.Popen` as jobs need."""

    def __init__(self, work: Callable[[], object], output: IO[bytes]) -> None:
        def child() -> None:
            for stream in (1, 2):
                os.dup2(output.fileno(), stream)
            restore_signals()
            sys.exit(work())  # type: ignore[arg-type]

        self._process = multiprocessing.get_context("fork").Process(target=child)
        self._process.start()
        self.pid, self.terminate, self.wait = (
            self._process.pid,
            self._process.terminate,
            self._process.join,
        )

    @property
    def returncode(self) -> int | None:
        return self._process.exitcode

    def poll(self) -> int | None:
        return self.returncode


def fork_launcher(launch_command: list[str], step: Step, output: IO[bytes]) -> Fork:
    def start_job(_: str, log: IO[bytes]) -> Any:
        job = Fork(partial(_run, step), log)
        os.setpgid(job.pid or 0, 0)
        return job

    return Fork(partial(run_local.main, launch_command[1:], start_job), output)


def _run(step: Step) -> None:
    sys.argv = step.work.command
    setproctitle(shlex.join(step.work.command))  # for ps and top
    runpy.run_module("espnet_ext", run_name="__main__")
