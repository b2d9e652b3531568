"""Each command as a whole process, on one utterance and on a corpus's training set."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.comparison import Comparison
from benchmarks.measure import Measured, measure_program
from benchmarks.peers import trained_system
from espnet_ext.data.tables import read_table, write_table
from espnet_ext.scoring.results_file import audio_places


def compare() -> Iterator[Comparison]:
    system = trained_system()
    part = system.parents[2] / "data" / system.name / "train"
    places, texts = list(audio_places(part)), read_table(part / "text")
    with tempfile.TemporaryDirectory() as scratch:
        one, every = Path(scratch, "one"), Path(scratch, "all")
        for folder, own in ((one, places[:1]), (every, places)):
            write_table(folder / "wav.scp", {key: str(path) for key, path, *_ in own})
            write_table(folder / "text", {key: texts[key] for key, *_ in own})
        peer = f"on {len(places)} of {sum(place[3] for place in places) / 60:.0f} minutes"
        for name in ("transcribe", "align", "check-data", "score"):
            small, large = (_run(name, system / "model", folder) for folder in (one, every))
            yield Comparison(f"{name}, one utterance", peer, small, large)


def _run(name: str, model: Path, data: Path) -> Measured:
    arguments = {"check-data": [data], "score": [data / "text"] * 2}.get(name, [model, data])
    command = sys.executable, "-m", "espnet_ext", name, *arguments
    return sorted(measure_program(*command) for _ in range(3))[1]
