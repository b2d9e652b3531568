"""Running benchmark modules and printing their rows, whichever of them fail."""

import importlib
import json
import multiprocessing
import signal
import sys
from collections.abc import Iterable, Iterator

from benchmarks.comparison import Failure, Row


def report(modules: Iterable[str], as_json: bool) -> list[str]:
    """Return the modules that had a failure.

    Each has a process of its own, so that a crash in compiled code spares the others.
    """
    failed = []
    for module in modules:
        process = multiprocessing.get_context("fork").Process(
            target=_print_rows, args=(module, as_json)
        )
        process.start()
        process.join()
        if status := process.exitcode:
            failed.append(module)
            if status < 0:
                print(f"error: {module}: {signal.strsignal(-status)}", file=sys.stderr)
    return failed


def _print_rows(module: str, as_json: bool) -> None:
    results, sys.stdout = sys.stdout, sys.stderr  # importing ESPnet prints a notice
    status = 0
    for row in _rows(module):
        if isinstance(row, Failure):
            print(f"error: {row.name}: {row.cause}", file=sys.stderr, flush=True)
            status = 1
        else:
            print(json.dumps(row.summary()) if as_json else row, file=results, flush=True)
    sys.exit(status)


def _rows(module: str) -> Iterator[Row]:
    try:
        yield from importlib.import_module(module).compare()
    except Exception as error:  # in what all its rows need
        yield Failure.of(module, error)
