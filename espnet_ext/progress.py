"""Progress travels from a job to the recipe through the job's log, so any launcher carries it."""

from __future__ import annotations

import re
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
_PROGRESS = re.compile(r"^progress: (\d+)/(\d+)$", re.MULTILINE)
_NOTICE = re.compile(r"^(?:note|warning): .*$", re.MULTILINE)


def report_progress(done: int, total: int) -> None:
    print(f"progress: {done}/{total}", file=sys.stderr, flush=True)


def with_progress(items: Iterable[Item], total: int) -> Iterator[Item]:
    """Pass `items` through, reporting at most once a second."""
    reported = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - reported > 1:
            report_progress(done, total)
            reported = time.monotonic()


def last_progress(log: str) -> tuple[int, int] | None:
    reports = _PROGRESS.findall(log)
    return (int(reports[-1][0]), int(reports[-1][1])) if reports else None


def note(message: str) -> None:
    """Print a line that the recipe repeats on the terminal."""
    print(f"note: {message}", file=sys.stderr)


def warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)


def notices(log: str) -> list[str]:
    return _NOTICE.findall(log)
