"""The steps that a recipe's shell script declares, in order.

The script sends NUL-ended fields: a count, then that many fields of one declaration.

    stage NUMBER TITLE
    step NAME LAUNCHER 0 COMMAND...            one thread
    training NAME LAUNCHER GPUS COMMAND...     a share of the cores
    array NAME                                 the next steps are one job array; '' ends it

In a command, `in:PATH` and `out:PATH` stand for PATH and declare that the step reads or writes it.
`resumed:PATH` is an output that is not cleared first, as the step goes on from what is there.
`listed:PATH` declares the files that PATH lists as inputs, and is no part of the command.
"""

import itertools
import os
import shlex
from dataclasses import dataclass, field
from pathlib import Path

CHECK_STEP = "check"  # runs whatever the first stage is, and nothing depends on it


@dataclass(eq=False)
class Step:
    stage: int
    name: str
    launcher: list[str]
    gpus: int
    is_training: bool
    array: str = ""
    command: list[str] = field(default_factory=list)
    inputs: list[Path] = field(default_factory=list)
    listings: list[Path] = field(default_factory=list)
    outputs: list[Path] = field(default_factory=list)
    resumes: bool = False
    version: int = 1  # of the code that does it

    def writes(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self.outputs))

    def reads_from(self, other: "Step") -> bool:
        return any(
            path.is_relative_to(output) or output.is_relative_to(path)
            for path in (*self.inputs, *self.listings)
            for output in other.outputs
        )


@dataclass
class Plan:
    titles: dict[int, str] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)


def parse_plan(data: bytes) -> Plan:
    plan, stage, array = Plan(), 0, ""
    fields = map(os.fsdecode, data.split(b"\0")[:-1])
    for count in fields:
        kind, *values = itertools.islice(fields, int(count))
        if kind == "stage":
            stage = int(values[0])
            plan.titles[stage] = values[1]
        elif kind == "array":
            (array,) = values
        else:
            plan.steps.append(_step(stage, kind, *values))
            plan.steps[-1].array = array
    return plan


def _step(stage: int, kind: str, name: str, launcher: str, gpus: str, *arguments: str) -> Step:
    step = Step(stage, name, shlex.split(launcher), int(gpus), kind == "training")
    roles = {"in": step.inputs, "out": step.outputs, "listed": step.listings}
    for argument in arguments:
        role, _, path = argument.partition(":")
        if role == "resumed":
            role, step.resumes = "out", True
        if role in roles and path:
            roles[role].append(Path(path).absolute())
            argument = str(roles[role][-1])
        if role != "listed":
            step.command.append(argument)
    return step
