"""One running step: its launcher process, its log and its progress bar."""

import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from tqdm import tqdm

from espnet_ext.errors import InputError
from espnet_ext.progress import last_progress, notices
from espnet_ext.runner.plan import Step
from espnet_ext.runner.warm import fork_launcher

_TAIL_BYTES = 1 << 16
_TAIL_LINES = 15
_PLAIN_REPORT_SECONDS = 30  # without a terminal, as under nohup
_BAR = "{desc}: {percentage:3.0f}%|{bar:20}| {elapsed}, {remaining} left"
tqdm.monitor_interval = 0  # its thread could hold a lock across a fork


def launch_command(step: Step, log: Path, threads: int) -> list[str]:
    return [*launcher_of(step, threads), str(log), *map(for_launcher, job_words(step, threads))]


def launcher_of(step: Step, threads: int) -> list[str]:
    gpus = ["--gpu", str(step.gpus)] if step.gpus else []
    return [*step.launcher, "--num-threads", str(threads), *gpus]


def job_words(step: Step, threads: int) -> list[str]:
    # Every library here, from torch to OpenBLAS, obeys this variable.
    return ["env", f"OMP_NUM_THREADS={threads}", *step.work.command]


def for_launcher(word: str) -> str:
    """Launchers hand a word without white space to bash as it is, and quote others unsafely."""
    if not re.search(r"\s", word):
        return shlex.quote(word)
    plain = re.compile(rb"[\w/.=:,+-]")
    octets = (bytes([octet]) for octet in os.fsencode(word))
    return "$'" + "".join(o.decode() if plain.match(o) else f"\\x{o.hex()}" for o in octets) + "'"


class Job:
    def __init__(self, step: Step, log: Path, threads: int, lock: int, warm: bool = False) -> None:
        self.step, self.log, self.threads = step, log, threads
        self.name = step.array or step.name
        self._started = self._reported = time.monotonic()
        self._bar: tqdm | None = None
        self._waits = 0
        if log.exists():
            log.replace(log.with_suffix(".log.previous"))
        log.parent.mkdir(parents=True, exist_ok=True)
        self._launcher_log = log.with_name(f".{log.name}.launcher")
        with open(self._launcher_log, "wb") as output:
            # The launcher shares the lock, so that no second run starts while an orphan lives.
            self.process: Any = (
                fork_launcher(self._command(), step, output)
                if warm
                else subprocess.Popen(
                    self._command(),
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    pass_fds=[lock],
                )
            )

    def has_finished(self, step: Step) -> bool:
        return self.process.returncode == 0

    def show_progress(self) -> None:
        for line in re.findall(r"waiting in the queue.*\n", _tail(self._launcher_log))[
            self._waits :
        ]:
            self._waits += 1
            say(f"  {self.name}: {line.strip()}")
        if not (progress := self._progress()):
            return
        done, total = progress
        if self._bar is None or self._bar.total != total or done < self._bar.n:
            self._close_bar()
            self._bar = tqdm(
                desc=f"  {self.name}",
                total=total,
                initial=done,
                leave=False,
                bar_format=_BAR,
                smoothing=0,
                file=sys.stdout if sys.stdout.isatty() else open(os.devnull, "w"),  # noqa: SIM115
            )
        self._bar.update(done - self._bar.n)
        if not sys.stdout.isatty() and time.monotonic() - self._reported > _PLAIN_REPORT_SECONDS:
            self._reported = time.monotonic()
            say(str(self._bar))

    def finish(self) -> None:
        """Repeat the job's notes, or raise the cause of its failure."""
        self._close_bar()
        if self.process.returncode:
            raise InputError(
                f"stage {self.step.stage}, {self.name}: {self._cause()}\n"
                f"The whole log is {self.log}"
            )
        say(f"  {self.name}: done in {time.monotonic() - self._started:.0f} s")
        for line in self._notices():
            say(f"    {line}")

    def stop(self) -> None:
        self._close_bar()
        self.process.terminate()
        self.process.wait()

    def _command(self) -> list[str]:
        return launch_command(self.step, self.log, self.threads)

    def _progress(self) -> tuple[int, int] | None:
        return last_progress(_tail(self.log))

    def _notices(self) -> list[str]:
        return notices(self.log.read_text(errors="replace"))

    def _cause(self) -> str:
        lines = _tail(self.log).splitlines()
        lines = [line for line in lines if not line.startswith(("# ", "progress: "))]
        ours = [index for index, line in enumerate(lines) if line.startswith("error: ")]
        if ours:
            return "\n".join(lines[ours[-1] :][:_TAIL_LINES]).removeprefix("error: ").strip()
        said = _tail(self._launcher_log).strip().splitlines()  # slurm.pl quotes the log too
        return "\n".join([*said, *(x for x in lines[-_TAIL_LINES:] if x not in said)]).strip()

    def _close_bar(self) -> None:
        if self._bar is not None:
            self._bar.close()


def say(line: str) -> None:
    tqdm.write(line)
    sys.stdout.flush()


def _tail(path: Path) -> str:
    if not path.exists():
        return ""
    with open(path, "rb") as file:
        file.seek(max(path.stat().st_size - _TAIL_BYTES, 0))
        return file.read().decode(errors="replace")
