"""Kaldi's launcher interface: `launcher [--key value]... [JOB=a:b] LOG COMMAND...`."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from espnet_ext.errors import InputError

USAGE = "[--key value]... [JOB=first:last] LOG COMMAND..."
_RANGE = re.compile(r"([A-Za-z_]\w*)=(\d+)(?::(\d+))?")


@dataclass(frozen=True)
class Task:
    log: Path
    command: str  # for bash


@dataclass(frozen=True)
class Request:
    options: dict[str, str]  # keys with underscores
    tasks: list[Task]
    words: list[str]  # the log and the command, as they were given
    array: str | None = None  # what stands for the task's number in them
    first: int = 1

    def count(self, key: str, default: int) -> int:
        value = self.options.get(key, str(default))
        if not value.isdecimal() or int(value) < 1:
            raise InputError(f"--{key.replace('_', '-')} needs a positive number, not '{value}'")
        return int(value)


def parse_request(arguments: Sequence[str]) -> Request:
    rest, options, array = list(arguments), {}, None
    while rest:
        if rest[0].startswith("--"):
            if len(rest) == 1:
                raise InputError(f"{rest[0]} needs a value; usage: {USAGE}")
            options[rest[0][2:].replace("-", "_")] = rest[1]
            del rest[:2]
        elif array is None and (array := _RANGE.fullmatch(rest[0])):
            del rest[0]
        else:
            break
    if len(rest) < 2:
        raise InputError(f"usage: {USAGE}")
    log = rest[0]
    # As in Kaldi, a word without white space reaches bash raw, so that \| and \> work.
    command = " ".join(
        word if re.fullmatch(r"\S+", word) else shlex.quote(word) for word in rest[1:]
    )
    if array is None:
        return Request(options, [Task(Path(log), command)], rest)
    name, first, last = array[1], int(array[2]), int(array[3] or array[2])
    if not 1 <= first <= last:
        raise InputError(f"{array[0]} is no range; it counts up from 1 or more")
    if last > first and name not in log:
        raise InputError(f"the log {log} must contain {name}, or all tasks would share it")
    numbers = map(str, range(first, last + 1))
    tasks = [Task(Path(log.replace(name, n)), command.replace(name, n)) for n in numbers]
    return Request(options, tasks, rest, name, first)
