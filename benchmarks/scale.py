"""Stages 1 to 3 on ten times the utterances: time and peak memory, each as a whole process."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.report import Comparison

_UTTERANCES, _SECONDS, _RATE = 4000, 4, 8000


def compare() -> Iterator[Comparison]:
    small, large = _prepare(_UTTERANCES), _prepare(10 * _UTTERANCES)
    for step, (seconds, megabytes) in small.items():
        more = large[step]
        remark = f"Memory {megabytes:.0f} and {more[1]:.0f} MB: {more[1] / megabytes:.2f} times"
        yield Comparison(
            f"{step}, {_UTTERANCES} utterances", "ten times as many", seconds, more[0], remark
        )


def _prepare(count: int) -> dict[str, tuple[float, float]]:
    with tempfile.TemporaryDirectory() as name:
        folder, random = Path(name), np.random.default_rng(0)
        soundfile.write(folder / "0.wav", random.uniform(-0.1, 0.1, _SECONDS * _RATE), _RATE)
        rows = ["path,speaker,text"]
        for number in range(1, count + 1):
            (folder / f"{number}.wav").hardlink_to(folder / "0.wav")
            words = " ".join(f"word{n}" for n in random.integers(5000, size=12))
            rows.append(f"{number}.wav,speaker{number // 40},{words}")
        (folder / "list.csv").write_text("\n".join(rows))
        (folder / "features.yaml").write_text(f"sample_rate: {_RATE}")
        steps = (
            "import-source list.csv manifests",
            "prepare manifests data",
            "features features.yaml data dump",
        )
        return {step.split()[0]: _measured(step.split(), folder) for step in steps}


def _measured(step: list[str], folder: Path) -> tuple[float, float]:
    started = time.perf_counter()
    command = [sys.executable, "-m", "espnet_ext", "step", *step]
    process = subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - started, usage.ru_maxrss / 1000
