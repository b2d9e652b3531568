"""Kaldi's launcher interface: `launcher [OPTION]... [JOB=a:b] LOG COMMAND...`."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from espnet_ext.errors import InputError

USAGE = "[--key value]... [-x value]... [JOB=first:last] LOG COMMAND..."
_RANGE = re.compile(r"([A-Za-z_]\w*)=(\d+)(?::(\d+))?")
# As in Kaldi, any other option takes one value. -H, -k, -O and -s are sbatch's switches.
_VALUE_COUNTS = {"-V": 0, "-pe": 2, "-H": 0, "-k": 0, "-O": 0, "-s": 0}
_HAS_ITS_VALUE = re.compile(r"-[A-Za-z]\d.*")  # such as -N2


@dataclass(frozen=True)
class Task:
    log: Path
    command: str  # for bash


@dataclass(frozen=True)
class Request:
    options: dict[str, str]  # keys with underscores
    sbatch_flags: list[str]  # the short options, which run.pl ignores
    tasks: list[Task]
    words: list[str]  # the log and the command, as they were given
    array: str | None = None  # what stands for the task's number in them
    first: int = 1

    def count(self, key: str, default: int) -> int:
        return _positive(key, self.options.get(key, str(default)))


def parse_request(arguments: Sequence[str]) -> Request:
    rest, given, array = list(arguments), [], None
    while rest:
        if rest[0].startswith("-"):
            given.append(_take_option(rest))
        elif array is None and (array := _RANGE.fullmatch(rest[0])):
            del rest[0]
        else:
            break
    if len(rest) < 2:
        raise InputError(f"usage: {USAGE}")
    options, flags = _sort_options(given)
    log = rest[0]
    # As in Kaldi, a word without white space reaches bash raw, so that \| and \> work.
    command = " ".join(
        word if re.fullmatch(r"\S+", word) else shlex.quote(word) for word in rest[1:]
    )
    if array is None:
        return Request(options, flags, [Task(Path(log), command)], rest)
    name, first, last = array[1], int(array[2]), int(array[3] or array[2])
    if not 1 <= first <= last:
        raise InputError(f"{array[0]} is not a valid range; it must count up from 1 or more")
    if last > first and name not in log:
        raise InputError(f"the log {log} must contain {name}, or all tasks would share it")
    numbers = map(str, range(first, last + 1))
    tasks = [Task(Path(log.replace(name, n)), command.replace(name, n)) for n in numbers]
    return Request(options, flags, tasks, rest, name, first)


def _take_option(words: list[str]) -> list[str]:
    """Remove the first option and its values from `words`, and return them."""
    name = words.pop(0)
    if name.startswith("--") and "=" in name:
        return name.split("=", 1)
    count = 0 if _HAS_ITS_VALUE.fullmatch(name) else _VALUE_COUNTS.get(name, 1)
    if len(words) < count:
        raise InputError(f"{name} needs a value; usage: {USAGE}")
    return [name, *(words.pop(0) for _ in range(count))]


def _sort_options(given: list[list[str]]) -> tuple[dict[str, str], list[str]]:
    """The keys with their values, and the flags for sbatch.

    Kaldi's scripts also pass four options of GridEngine. sbatch would misread them (-pe as the
    partition "e", -V as --version), so they are translated.
    """
    options, flags, limits = {}, [], []
    for name, *values in given:
        if name in ("-tc", "--max-jobs-run", "--max_jobs_run"):
            limits.append(_positive("max_jobs_run", values[0]))
        elif name.startswith("--"):
            options[name[2:].replace("-", "_")] = values[0]
        elif name == "-pe":  # -pe smp 4, or a range such as 4-8
            options["num_threads"] = values[1].partition("-")[0] or "1"
        elif name == "-V":
            flags.append("--export=ALL")
        elif name != "-sync":  # the launchers always wait
            flags += [name, *values]
    if limits:  # both cmd.sh and a script may set one
        options["max_jobs_run"] = str(min(limits))
    return options, flags


def _positive(key: str, value: str) -> int:
    if not value.isdecimal() or int(value) < 1:
        raise InputError(f"--{key.replace('_', '-')} needs a positive number, not '{value}'")
    return int(value)
