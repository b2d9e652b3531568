"""The last lines of a run: which model to try, or that training did not help."""

import shlex
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from tabulate import tabulate

from espnet_ext.files import read_json
from espnet_ext.scoring.results_file import (
    RESULTS_FILE,
    WHISPER,
    Row,
    audio_places,
    best_trained,
    by_test_set,
    dev_rate,
    unswept,
)

_EXAMPLE_SECONDS = 4


def closing_lines(rows: Sequence[Row], exp: Path) -> list[str]:
    first_test_set = next(iter(by_test_set(unswept(rows)).values()))
    return list(losses_to_whisper(rows)) or [command_to_try(best_trained(first_test_set), exp)]


def summary_lines(work_dirs: Sequence[Path]) -> Iterator[str]:
    """Each of several recipes' best system on dev, for each test set."""
    best = [
        (folder, best_trained(rows))
        for folder in work_dirs
        for rows in by_test_set(unswept(read_json(folder / RESULTS_FILE))).values()
    ]
    keys = ("corpus", "system", "wer", "cer")
    body = [[folder.name, *(row[key] for key in keys)] for folder, row in best]
    header = ["recipe", "corpus", "best on dev", "test WER %", "CER %"]
    yield tabulate(body, header, tablefmt="github", floatfmt=".1f") + "\n"
    for folder in work_dirs:
        yield f"Report: {folder / 'exp/report.html'}"
    folder, row = min(best, key=lambda each: each[1]["wer"])
    yield command_to_try(row, folder / "exp")


def losses_to_whisper(rows: Sequence[Row]) -> Iterator[str]:
    for test_set, own in by_test_set(unswept(rows)).items():
        ours = best_trained(own)
        metric = ours["metric"]
        for whisper in (row for row in own if row["system"] == WHISPER):
            if whisper["best"] or whisper[metric] <= ours[metric]:
                yield (
                    f"Training did not help. Untrained Whisper has a {metric.upper()} of "
                    f"{dev_rate(whisper):.1f}% on dev and {whisper[metric]:.1f}% on {test_set}; "
                    f"the best trained system, {ours['system']}, has {dev_rate(ours):.1f}% and "
                    f"{ours[metric]:.1f}%."
                )


def command_to_try(row: Row, exp: Path) -> str:
    places = audio_places((exp / row["ref"]).parent)
    _, audio, _, _ = min(places, key=lambda place: abs(place[3] - _EXAMPLE_SECONDS))
    words = [shutil.which("espnet-ext") or "espnet-ext", "transcribe", exp / row["model"], audio]
    return f"Try: {shlex.join(map(str, words))}"
