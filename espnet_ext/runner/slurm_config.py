"""Kaldi's conf/slurm.conf, which turns a job's options into a command line for sbatch."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from espnet_ext.errors import InputError, unknown_name
from espnet_ext.files import read_lines
from espnet_ext.runner.locations import ROOT

_SHIPPED = ROOT / "egs2/TEMPLATE/conf/slurm.conf"
_RULE = re.compile(r"(option|default)\s+([\w-]+)=(\S+)\s*(.*)")
_LAUNCHERS_OWN = ("config", "max_jobs_run")


def sbatch_command(options: Mapping[str, str]) -> list[str]:
    usual = Path("conf/slurm.conf")
    path = Path(options.get("config") or (usual if usual.exists() else _SHIPPED))
    command: list[str] = []
    rules: dict[tuple[str, str], list[str]] = {}
    values = {}
    for number, line in read_lines(path):
        line = line.partition("#")[0].strip()
        if line.startswith("command "):
            command = shlex.split(line)[1:]
        elif rule := _RULE.fullmatch(line):
            kind, key, value, flags = rule.groups()
            if kind == "default":
                values[key.replace("-", "_")] = value
            else:
                rules[key.replace("-", "_"), value] = shlex.split(flags)
        elif line:
            raise InputError(
                f"{path}:{number}: expected `command`, `option` or `default`: '{line}'"
            )
    if not command:
        raise InputError(f"{path} has no line `command sbatch ...`")
    values |= {key: value for key, value in options.items() if key not in _LAUNCHERS_OWN}
    # Sites' GPU rules set a number of CPUs too. The last flag wins, so the job's own comes last.
    for key in sorted(values, key=lambda key: (key == "num_threads", key)):
        flags = rules.get((key, values[key]), rules.get((key, "*")))
        if flags is None:
            known = {known for known, _ in rules if known != key}
            raise InputError(f"{path}: for {values[key]}: {unknown_name('option', key, known)}")
        command += [flag.replace("$0", values[key]) for flag in flags]
    return command
