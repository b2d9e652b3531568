"""Where the time of the root run.sh goes, from the logs of a new run.

A training counts from its first epoch on, and its start-up with the rest.
"""

import os
import re
import tempfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from benchmarks.comparison import Comparison
from benchmarks.measure import measure_program
from benchmarks.peers import ROOT

_DECODING = ("bleu", "decode", "label", "reconstruct", "translate")


def compare() -> Iterator[Comparison]:
    cores, before = len(os.sched_getaffinity(0)), os.times()
    with tempfile.TemporaryDirectory() as work:
        whole = measure_program(ROOT / "run.sh", "--work-dir", work)
        spans = [_span(log) for log in Path(work).glob("*/log/*.log")]
    after = os.times()
    used = sum(after[2:4]) - sum(before[2:4])
    wanted = whole._replace(seconds=_covered([span for span in spans if span]))
    remark = (
        f"{1 - wanted.seconds / whole.seconds:.0%} of the time passes without them; they have "
        f"{sum(end - start for start, end in filter(None, spans)):.0f} of {used:.0f} CPU seconds; "
        f"the {cores} cores are {used / cores / whole.seconds:.0%} busy"
    )
    yield Comparison("run.sh", "its training and decoding", whole, wanted, remark)


def _span(log: Path) -> tuple[float, float] | None:
    """When the job trained or decoded."""
    text, kind, end = log.read_text(), log.name.partition(".")[0], log.stat().st_mtime
    if kind == "train":
        start = re.findall(r"\] (\S+ \S+) .* 1/\d+epoch started", text)[0]
        return datetime.fromisoformat(start).timestamp(), end
    if kind in _DECODING:
        return end - int(re.findall(r"# Accounting: time=(\d+)", text)[0]), end
    return None


def _covered(spans: list[tuple[float, float]]) -> float:
    total = reached = 0.0
    for start, end in sorted(spans):
        total += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return total
