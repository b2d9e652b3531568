"""Calling sbatch, squeue, scancel and scontrol, and reading their answers.

`cluster` is one of a site's several clusters, or "" for the one that this machine belongs to.
"""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from espnet_ext.errors import InputError

_DEFAULT_MAX_ARRAY_SIZE = 1001
# A user's default filters would hide our jobs from squeue and scancel. The index of an array that
# we run in would reach a job that is no array.
_MISLEADING_VARIABLES = ("SQUEUE_", "SCANCEL_", "SLURM_ARRAY_")


def submit(sbatch_line: Sequence[str]) -> tuple[str, str]:
    """The new job's id and cluster. The line must have --parsable."""
    answer = _run(*sbatch_line)
    if answer.returncode:
        raise InputError(f"{shlex.join(sbatch_line)} failed: {answer.stderr.strip()}")
    # A site's wrapper of sbatch may print more, before or after.
    jobs = re.findall(r"^(?:Submitted batch job )?(\d+)(?:;(\S+))?$", answer.stdout, re.MULTILINE)
    if not jobs:
        raise InputError(f"{shlex.join(sbatch_line)} printed no job id: '{answer.stdout.strip()}'")
    return jobs[-1]


def cancel(jobs: Iterable[str], cluster: str) -> None:
    _run("scancel", *_on(cluster), *jobs)


def task_states(jobs: Iterable[str], cluster: str) -> list[tuple[str, int, str, str]] | None:
    """The job, array index, state and reason of each task. None if Slurm does not answer."""
    wanted = ["--array", "--states=all", f"--jobs={','.join(jobs)}"]
    answer = _run("squeue", *_on(cluster), *wanted, "--noheader", "--format=%F|%K|%T|%r")
    if answer.returncode:
        return [] if "Invalid job id" in answer.stderr else None
    # Other lines name the cluster. A job that is no array has the index N/A.
    rows = re.findall(r"^(\d+)\|(?:(\d+)|N/A)\|(\w+)\|(.*)$", answer.stdout, re.MULTILINE)
    return [(job, int(index or 0), state, reason) for job, index, state, reason in rows]


def jobs_with_scripts_in(folder: Path, cluster: str) -> set[str]:
    """Those of this user that have not ended, in hidden partitions too."""
    wanted = ["--all", f"--user={os.getuid()}"]
    listing = _run("squeue", *_on(cluster), *wanted, "--noheader", "--format=%F|%o").stdout
    rows = re.findall(r"^(\d+)\|(.*)$", listing, re.MULTILINE)
    return {job for job, script in rows if Path(script).is_relative_to(folder.absolute())}


def most_tasks_in_a_job(sbatch_flags: Sequence[str]) -> int:
    """The largest array that each cluster of these flags takes; 1 if one has arrays turned off."""
    limits = []
    for cluster in _clusters_named_by(sbatch_flags) if shutil.which("scontrol") else []:
        config = _run("scontrol", *_on(cluster), "show", "config").stdout
        limits += re.findall(r"\b(?:MaxArraySize|max_array_tasks)\s*=\s*(\d+)", config, re.I)
    return max(min(map(int, limits), default=_DEFAULT_MAX_ARRAY_SIZE), 1)


def _clusters_named_by(sbatch_flags: Sequence[str]) -> list[str]:
    in_flags = re.findall(r"(?:^| )(?:-M ?|--clusters?[ =])(\S+)", " ".join(sbatch_flags))
    default = os.environ.get("SBATCH_CLUSTERS") or os.environ.get("SLURM_CLUSTERS", "")
    names = in_flags[-1] if in_flags else default
    return [""] if names == "all" else names.split(",")  # scontrol cannot ask all


def _on(cluster: str) -> list[str]:
    return [f"--clusters={cluster}"] if cluster else []


def _run(*command: str) -> subprocess.CompletedProcess[str]:
    variables = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(_MISLEADING_VARIABLES)
    }
    return subprocess.run(
        command, capture_output=True, text=True, errors="replace", check=False, env=variables
    )
