"""A recording and an LM's text, each at ten times the size: time and peak memory."""

import itertools
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.comparison import Comparison
from benchmarks.measure import Measured, measure_program
from benchmarks.peers import trained_system
from benchmarks.recordings import joined
from espnet_ext.data.manifests import read_manifests
from espnet_ext.data.utterance import Utterance
from espnet_ext.files import write_lines
from espnet_ext.runner.locations import TEMPLATE

_MINUTES, _RATE = 12, 16000
_LINES, _WORDS_IN_A_LINE, _VOCABULARY = 100_000, 15, 400_000
_COMMAND = sys.executable, "-m", "espnet_ext"


def compare() -> Iterator[Comparison]:
    system = trained_system()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        small, large = (_with_lm(system, n, folder / str(n)) for n in (_LINES, 10 * _LINES))
        for step, own in small.items():
            yield Comparison(f"{step}, {_LINES} lines", "ten times as many", own, large[step])
        short, long = (_transcribe(system, n, folder) for n in (_MINUTES, 10 * _MINUTES))
        yield Comparison(f"transcribe, {_MINUTES} minutes", "ten times as long", short, long)


def _part(system: Path, name: str) -> Path:
    return system.parents[2] / "data" / system.name / name


def _training_set(system: Path) -> list[Utterance]:
    return read_manifests(_part(system, "train/cuts.jsonl.gz")).utterances


def _transcribe(system: Path, minutes: int, folder: Path) -> Measured:
    speech = [each.read(_RATE) for each in _training_set(system)]
    samples = joined(speech, _RATE, np.random.default_rng(0))
    soundfile.write(folder / "long.wav", np.resize(samples, minutes * 60 * _RATE), _RATE)
    arguments = system / "model", folder / "long.wav", "--format=eaf", "--overwrite"
    return measure_program(*_COMMAND, "transcribe", *arguments, cwd=folder)


def _with_lm(system: Path, lines: int, folder: Path) -> dict[str, Measured]:
    """Made-up words in random order, by Zipf's law. Real text has fewer different n-grams."""
    random = np.random.default_rng(0)
    spoken = {w for x in _training_set(system) for w in (x.text or "").split()}
    halves = sorted(word for word in spoken if word.isalpha())
    pairs = random.choice(halves, (_VOCABULARY, 3)).tolist()
    words = np.array([*halves, *(a[:3] + b[-3:] + c[-2:] for a, b, c in pairs)], object)
    shares = 1 / np.arange(1, len(words) + 1) ** 1.1
    text = random.choice(words, lines * _WORDS_IN_A_LINE, p=shares / shares.sum())
    write_lines(
        folder / "text", map(" ".join, itertools.batched(text, _WORDS_IN_A_LINE, strict=True))
    )
    shutil.copytree(system / "model", folder / "model")
    config, split = TEMPLATE / "lfmmi1/conf/lm.yaml", system.parents[2] / "splits" / system.name
    steps = {
        "word LM": [
            *("step", "word-lm", config, _part(system, "train/text"), split, "lm.arpa"),
            *("--prose", "text", "--for-lfmmi"),
        ],
        "graph": ["step", "graph", system / "model/units.json", "lm.arpa", split, "model"],
        "transcribe dev": ["transcribe", "model", _part(system, "dev/cuts.jsonl.gz")],
    }
    return {name: measure_program(*_COMMAND, *own, cwd=folder) for name, own in steps.items()}
