"""Progress travels from a job to the recipe through the job's log, so any launcher carries it."""

from __future__ import annotations

import os
import re
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
_IN_A_JOB = "ESPNET_EXT_STEP"  # in the environment, so that a process for each GPU inherits it
_PROGRESS = re.compile(r"^progress: (\d+)/(\d+)$", re.MULTILINE)
_NOTICE = re.compile(r"^(?:note|warning): .*$", re.MULTILINE)


def write_to_log() -> None:
    """From now on, report progress as lines that the recipe reads from this job's log."""
    os.environ[_IN_A_JOB] = "1"


def with_progress(items: Iterable[Item], total: int, done: int = 0) -> Iterator[Item]:
    """Pass `items` through. Outside a job, a terminal shows a bar, and a file or pipe nothing."""
    if _IN_A_JOB not in os.environ:
        from tqdm import tqdm  # not at the top, as the k2 tests import this module without it

        yield from tqdm(items, total=total, initial=done, leave=False, delay=1, disable=None)
        return
    reported = time.monotonic()
    print(f"progress: {done}/{total}", file=sys.stderr, flush=True)
    for count, item in enumerate(items, done + 1):
        yield item
        if time.monotonic() - reported > 1:
            print(f"progress: {count}/{total}", file=sys.stderr, flush=True)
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
