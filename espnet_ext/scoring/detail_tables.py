"""The tables that a recipe does not print: error counts, leaks, and rates by speaker and age."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from espnet_ext.scoring.formatting import number
from espnet_ext.scoring.results_file import Row, by_test_set, unswept
from espnet_ext.scoring.tables import Table

_ERRORS = ("substitutions", "deletions", "insertions")
_SEARCH_OPTIONS = ("lm_weight", "word_penalty", "ctc_weight")


def detail_tables(rows: Sequence[Row]) -> Iterator[Table]:
    rows = unswept(rows)
    for metric in dict.fromkeys(row["metric"] for row in rows):
        yield _counts([row for row in rows if row["metric"] == metric], metric)
    if leaks := rows[0].get("leaks"):
        yield _leaks(leaks)
    for test_set, own in by_test_set(rows).items():
        metric = own[0]["metric"]
        for group in ("age", "speaker"):
            key = f"{metric}_by_{group}"
            names = sorted(own[0].get(key, ()), key=lambda name: (len(name), name))
            if 1 < len(names) < own[0]["utterances"]:
                body = [[name, *(number(row[key][name]) for row in own)] for name in names]
                header = [group, *(row["system"] for row in own)]
                yield Table(f"{test_set}: {metric.upper()} % by {group}", header, body)


def _counts(rows: Sequence[Row], metric: str) -> Table:
    unit, prefix = ("words", "") if metric == "wer" else ("characters", "character_")
    options = [key for key in _SEARCH_OPTIONS if any(key in row for row in rows)]
    keys = ["utterances", unit, *(prefix + kind for kind in _ERRORS), *options]
    header = ["system", "test set", "utterances", unit, *_ERRORS]
    header += [*(key.replace("_", " ") for key in options), "unseen words %"]
    body = [
        [
            row["system"],
            row["test_set"],
            *(f"{round(row[key], 2):.10g}" if key in row else "" for key in keys),
            number(row["unseen_words"]),
        ]
        for row in rows
    ]
    remark = "Unseen words are test words that the corpus's training text lacks."
    return Table(f"Details: errors in {unit}", header, body, remark)


def _leaks(entries: Sequence[Mapping[str, Any]]) -> Table:
    body = [
        [
            each["route"],
            *("" if each[key] is None else str(each[key]) for key in ("checked", "found")),
            "" if each["found"] == 0 else each["action"],
        ]
        for each in entries
    ]
    header = ["what", "checked", "shared with dev or test", "what was done"]
    return Table("Dev and test material on its way into training", header, body)
