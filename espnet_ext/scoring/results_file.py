"""Reading results.json, without the imports that scoring needs."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from espnet_ext.errors import InputError
from espnet_ext.files import files_under, read_json, read_lines

Row = dict[str, Any]
RESULTS_FILE = "exp/results.json"  # in a work folder
SEARCH_FILE = "search.json"  # in a decoding's folder
WHISPER, ORACLE = "whisper", "oracle"
_PAGES = ("results.json", "RESULTS.md", "report.html", "curves.png")


def unswept(rows: Sequence[Row]) -> list[Row]:
    """Systems that are named `variant@value` are a sweep."""
    return [row for row in rows if "@" not in row["system"]]


def by_test_set(rows: Sequence[Row]) -> dict[str, list[Row]]:
    return _grouped(rows, "test_set")


def by_corpus(rows: Sequence[Row]) -> dict[str, list[Row]]:
    return _grouped(rows, "corpus")


def dev_rate(row: Row) -> float:
    return row[f"dev_{row['metric']}"]


def best_on_dev(rows: Sequence[Row]) -> Row:
    """The system to use. A trained one wins a tie with Whisper.

    It is never part of a sweep, nor the oracle, which reads transcripts that users would lack.
    """
    return min(
        unswept(rows),
        key=lambda row: (row["system"] == ORACLE, dev_rate(row), row["system"] == WHISPER),
    )


def best_trained(rows: Sequence[Row]) -> Row:
    """The best on dev but for untrained Whisper, unless that is the only system."""
    return best_on_dev([row for row in rows if row["system"] != WHISPER] or rows)


def model_folder_of(row: Row) -> str:
    """What `transcribe` opens, if there is such a folder. Whisper's `model` is only a download."""
    if "best_model" in row:
        return row["best_model"]
    return "" if row["system"] == WHISPER else row["model"]


def files_of_results(results: Path) -> list[Path]:
    """The results with their trained models, references and hypotheses."""
    paths = [results.with_name(name) for name in _PAGES]
    try:
        rows = read_json(results)
    except InputError:  # it is damaged, and will be made again
        rows = []
    for row in rows:
        for run in row.get("seeds", [row]):
            names = [row["ref"], run["hyp"], *([] if row["system"] == WHISPER else [run["model"]])]
            names += [row["best_model"]] if "best_model" in row else []
            paths += [Path(os.path.normpath(results.parent / name)) for name in names]
    return [file for path in dict.fromkeys(paths) for file in files_under(path)]


def audio_places(part: Path) -> Iterator[tuple[str, Path, float, float]]:
    """(id, file, start, duration) for a prepared part, without the seconds that Lhotse takes."""
    for _, line in read_lines(part / "cuts.jsonl.gz"):
        cut = json.loads(line)
        file = Path(cut["recording"]["sources"][0]["source"])
        yield cut["id"], file, cut["start"], cut["duration"]


def _grouped(rows: Sequence[Row], key: str) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(row[key], []).append(row)
    return groups
