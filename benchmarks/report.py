"""One comparison, and how it is timed and shown."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple


class Comparison(NamedTuple):
    name: str
    peer: str
    seconds: float
    peer_seconds: float
    remark: str = ""

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds

    def __str__(self) -> str:
        times = f"{self.seconds:.4f} s, {self.peer} {self.peer_seconds:.4f} s"
        return f"{self.name}: {times}: {self.ratio:.1f} times as fast. {self.remark}".rstrip()


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)
