"""Several steps as one job array, of which a rerun repeats only those that failed."""

import os
import shlex
from pathlib import Path

from espnet_ext.progress import notices
from espnet_ext.runner.job import Job, for_launcher, job_words, launcher_of
from espnet_ext.runner.plan import Step

_INDEX = "ESPNET_EXT_TASK"  # launchers replace it anywhere, and "JOB" could be in a path


class ArrayJob(Job):
    """Each task has one thread, and writes the log that its step would have alone."""

    def __init__(self, steps: list[Step], logs: Path, at_once: int, lock: int) -> None:
        self._folder = logs / steps[0].array
        self._folder.mkdir(parents=True, exist_ok=True)
        self._logs = {step: logs / f"{step.name}.log" for step in steps}
        for number, step in enumerate(steps, 1):
            self._mark(step).unlink(missing_ok=True)
            log, done = (shlex.quote(str(path)) for path in (self._logs[step], self._mark(step)))
            script = f"{shlex.join(job_words(step, 1))} >{log} 2>&1 && touch {done}\n"
            (self._folder / f"{number}.sh").write_bytes(os.fsencode(script))
        super().__init__(steps[0], self._folder / f"{_INDEX}.log", at_once, lock)

    def has_finished(self, step: Step) -> bool:
        return self._mark(step).exists()

    def finish(self) -> None:
        failed = (log for step, log in self._logs.items() if not self.has_finished(step))
        self.log = next(failed, self.log)
        super().finish()

    def _mark(self, step: Step) -> Path:
        return self._folder / f"{step.name}.done"

    def _command(self) -> list[str]:
        array = ["--max-jobs-run", str(self.threads), f"{_INDEX}=1:{len(self._logs)}"]
        script = f"{for_launcher(str(self._folder))}/{_INDEX}.sh"
        return [
            *launcher_of(self.step, max(self.step.gpus, 1)),
            *array,
            str(self.log),
            "bash",
            script,
        ]

    def _progress(self) -> tuple[int, int]:
        return sum(map(self.has_finished, self._logs)), len(self._logs)

    def _notices(self) -> list[str]:
        return [
            f"{step.name}: {line}"
            for step, log in self._logs.items()
            for line in notices(log.read_text(errors="replace"))
            if line.startswith("warning: ")
        ]
