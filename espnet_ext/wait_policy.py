"""Whether torch's threads spin or sleep while they wait for each other.

Spinning is several times faster on free cores, and several times slower on shared ones.
"""

import os
import time
from pathlib import Path

_LOAD = Path("/proc/loadavg")
_SAMPLES, _SECONDS_BETWEEN_SAMPLES = 4, 0.002


def choose_wait_policy() -> None:
    """Let threads sleep if other programs leave too few cores. Call it before importing torch."""
    cores = os.cpu_count() or 1
    wanted = os.environ.get("OMP_NUM_THREADS", "")
    threads = int(wanted) if wanted.isdecimal() else cores
    if threads > 1 and _LOAD.exists() and threads + _others_running() > cores:
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


def _others_running() -> int:
    """The least of a few samples, so that a program which only wakes briefly does not count."""
    counts = []
    for _ in range(_SAMPLES):
        running, _, _ = _LOAD.read_text().split()[3].partition("/")
        counts.append(int(running) - 1)
        time.sleep(_SECONDS_BETWEEN_SAMPLES)
    return min(counts)
