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
WHISPER, ORACLE = "whisper", "oracle"
_PAGES = ("results.json", "RESULTS.md", "report.html", "curves.png")


def unswept(rows: Sequence[Row]) -> list[Row]:
    """Systems that are named `variant@value` are a sweep."""
    return [row for row in rows if "@" not in row["system"]]


def by_test_set(rows: Sequence[Row]) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(row["test_set"], []).append(row)
    return groups


def dev_rate(row: Row) -> float:
    return row[f"dev_{row['metric']}"]


def best_trained(rows: Sequence[Row]) -> Row:
    """The best on dev, but never the oracle, which reads transcripts that users would lack."""
    trained = [row for row in rows if row["system"] != WHISPER]
    return min(trained, key=lambda row: (row["system"] == ORACLE, dev_rate(row)))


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
            paths += [Path(os.path.normpath(results.parent / name)) for name in names]
    return [file for path in dict.fromkeys(paths) for file in files_under(path)]


def audio_places(part: Path) -> Iterator[tuple[str, Path, float, float]]:
    """(id, file, start, duration) for a prepared part, without the seconds that Lhotse takes."""
    for _, line in read_lines(part / "cuts.jsonl.gz"):
        cut = json.loads(line)
        file = Path(cut["recording"]["sources"][0]["source"])
        yield cut["id"], file, cut["start"], cut["duration"]
