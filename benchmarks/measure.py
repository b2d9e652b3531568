"""The time and the memory of one piece of work, in this process or as programs."""

from __future__ import annotations

import ctypes
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

_ENOUGH_SECONDS, _LONG_SECONDS, _MOST_REPEATS = 1.0, 8.0, 9
# A program's peak counts that of the process which started it, so a small one starts it.
_STARTER = """import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\\n{time.perf_counter() - started} {usage.ru_maxrss / 1024}")
sys.exit(bool(status))"""


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    result: Any = None

    def then(self, other: Measured) -> Measured:
        return Measured(self.seconds + other.seconds, max(self.megabytes, other.megabytes))


def measure(work: Callable[[], Any]) -> Measured:
    """The first run shows what the work adds to the peak memory, and is slowed by fetching that.

    So unless it is long, the time is the median of further runs.
    """
    ctypes.CDLL(None).malloc_trim(0)  # so that freed memory cannot hide what the work needs
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = _megabytes("VmRSS")
    first, result = _timed(work)
    peak, times = _megabytes("VmHWM") - before, [first] if first > _LONG_SECONDS else []
    while sum(times) < _ENOUGH_SECONDS and len(times) < _MOST_REPEATS:
        times.append(_timed(work)[0])
    return Measured(statistics.median(times), peak, result)


def measure_on_gpu(work: Callable[[], Any]) -> Measured:
    """The memory is the GPU's."""
    import torch

    def finished() -> Any:
        result = work()
        torch.cuda.synchronize()
        return result

    finished()  # loads the kernels
    torch.cuda.reset_peak_memory_stats()
    before, measured = torch.cuda.memory_allocated(), measure(finished)
    return measured._replace(megabytes=(torch.cuda.max_memory_allocated() - before) / 2**20)


def measure_program(*command: object, cwd: Path | None = None) -> Measured:
    """One run. The result is what it printed."""
    words = [sys.executable, "-S", "-c", _STARTER, *map(str, command)]
    run = subprocess.run(words, capture_output=True, text=True, check=False, cwd=cwd)
    if run.returncode:
        raise RuntimeError(f"{command[0]} failed: {run.stderr[-2000:]}")
    output, _, figures = run.stdout.rstrip().rpartition("\n")
    seconds, megabytes = map(float, figures.split())
    return Measured(seconds, megabytes, output)


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def _megabytes(field: str) -> float:
    status = Path("/proc/self/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) / 1024
