"""A plan: the steps of a run in order, each with its command and the files it reads and writes."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

CHECK_STEP = "check"  # runs whatever the first stage is, and nothing depends on it


@dataclass
class Work:
    """What a step does.

    Attributes:
        resumes: its outputs are not cleared first, as it goes on from what is there.
        version: of the code that does it. A step whose version has changed runs again.
    """

    command: list[str] = field(default_factory=list)
    inputs: list[Path] = field(default_factory=list)
    outputs: list[Path] = field(default_factory=list)
    resumes: bool = False
    version: int = 1


@dataclass(eq=False)
class Step:
    """One job.

    Attributes:
        runs_network: it takes a share of the cores, where other steps take one.
        takes_all_cores: it waits until it can have them all.
        array: the steps with this name are submitted together, as a job array.
        audio_lists: files that list further inputs, one on each line.
    """

    stage: int
    name: str
    launcher: list[str]
    work: Work
    gpus: int = 0
    runs_network: bool = False
    array: str = ""
    audio_lists: list[Path] = field(default_factory=list)
    takes_all_cores: bool = False

    def writes(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self.work.outputs))

    def reads_from(self, other: Step) -> bool:
        return any(
            _is_within(path, output) or _is_within(output, path)
            for path in (*self.work.inputs, *self.audio_lists)
            for output in other.work.outputs
        )


@dataclass
class Plan:
    titles: dict[int, str] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)


def shell_work(words: Iterable[str], base: Path) -> Work:
    """Any command. Its words `in:PATH` and `out:PATH` stand for PATH, relative to `base`."""
    work = Work()
    for word in words:
        mark, _, name = word.partition(":")
        if mark in ("in", "out") and name:
            (work.inputs if mark == "in" else work.outputs).append(base / name)
            word = str(base / name)
        work.command.append(word)
    return work


def _is_within(path: Path, folder: Path) -> bool:
    """Many times faster than `is_relative_to`, which matters as all pairs of steps are compared."""
    return path.parts[: len(folder.parts)] == folder.parts
