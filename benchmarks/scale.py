"""Stages 1 to 3 on ten times the utterances: time and peak memory, each as a whole process."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.comparison import Comparison
from benchmarks.measure import Measured, measure_program

_UTTERANCES, _SECONDS, _RATE = 4000, 4, 8000


def compare() -> Iterator[Comparison]:
    small, large = _prepare(_UTTERANCES), _prepare(10 * _UTTERANCES)
    for step, own in small.items():
        yield Comparison(f"{step}, {_UTTERANCES} utterances", "ten times as many", own, large[step])


def _prepare(count: int) -> dict[str, Measured]:
    with tempfile.TemporaryDirectory() as name:
        folder, random = Path(name), np.random.default_rng(0)
        rows = ["path,speaker,text"]
        for number in range(1, count + 1):
            noise = random.uniform(-0.1, 0.1, _SECONDS * _RATE)
            soundfile.write(folder / f"{number}.wav", noise, _RATE)
            words = " ".join(f"word{n}" for n in random.integers(5000, size=12))
            rows.append(f"{number}.wav,speaker{number // 40},{words}")
        (folder / "list.csv").write_text("\n".join(rows))
        (folder / "features.yaml").write_text(f"sample_rate: {_RATE}")
        steps = (
            "import-source list.csv manifests",
            "split manifests split",
            "prepare split data",
            "features features.yaml data dump",
        )
        command = sys.executable, "-m", "espnet_ext", "step"
        return {x.split()[0]: measure_program(*command, *x.split(), cwd=folder) for x in steps}
