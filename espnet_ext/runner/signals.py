"""Turning a request to stop into an exit that runs `finally` blocks."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_STOP_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)


def exit_on_signals() -> None:
    _handle_with(_exit)


def restore_signals() -> None:
    """In a fork, which may have been made while they were held back."""
    _handle_with(signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)


def _handle_with(handler: Any) -> None:
    for kind in _STOP_SIGNALS:
        if signal.getsignal(kind) != signal.SIG_IGN:  # nohup's choice stands
            signal.signal(kind, handler)


@contextmanager
def signals_held_back() -> Iterator[None]:
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _exit(number: int, _: object) -> None:
    for kind in _STOP_SIGNALS:  # a second signal must not cut the clean-up short
        signal.signal(kind, signal.SIG_IGN)
    sys.exit(128 + number)
