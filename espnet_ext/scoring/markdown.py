"""RESULTS.md, readable in a terminal too."""

import re
from collections.abc import Iterator, Sequence
from statistics import fmean

from tabulate import tabulate

from espnet_ext.scoring.results import Row

DETAILS_HEADING = "## Details"  # a recipe prints what stands above it
_SIGNIFICANCE = 0.05


def results_markdown(rows: Sequence[Row]) -> Iterator[str]:
    yield "# Results\n"
    yield _table(
        ["system", "test set", "WER %", "95% interval", "CER %", "gain %", "p", "unseen words %"],
        [
            [
                row["system"],
                row["test_set"],
                _number(row["wer"]),
                " to ".join(map(_number, row["wer_interval"])),
                _number(row["cer"]),
                _number(row.get("relative_gain")),
                f"{row['p_value']:.3f}" if "p_value" in row else "",
                _number(row["unseen_words"]),
            ]
            for row in rows
        ],
    )
    if len({row["test_set"] for row in rows}) > 1 and len({row["system"] for row in rows}) > 1:
        yield "## WER % by system\n"
        yield _comparison(rows)
        yield f"A star marks a difference from the baseline at p < {_SIGNIFICANCE}.\n"
    yield f"{DETAILS_HEADING}\n"
    yield (
        "Gain is the relative fall in WER from the baseline, and p is from a paired bootstrap over "
        "utterances.\nUnseen words are test words that the corpus's training text lacks.\n"
    )
    keys = ["system", "test_set", "utterances", "words", "substitutions", "deletions", "insertions"]
    keys += ["lm_weight", "word_penalty"]
    yield _table(
        [*(key.replace("_", " ") for key in keys), "dev WER %"],
        [[*(str(row[key]) for key in keys), _number(row["dev_wer"])] for row in rows],
    )
    for test_set in dict.fromkeys(row["test_set"] for row in rows):
        for group in ("age", "speaker"):
            yield from _breakdown([row for row in rows if row["test_set"] == test_set], group)


def _comparison(rows: Sequence[Row]) -> str:
    """Systems down and test sets across, as in Rolland et al."""
    test_sets = list(dict.fromkeys(row["test_set"] for row in rows))
    cells = {(row["system"], row["test_set"]): row for row in rows}
    body = []
    for system in dict.fromkeys(row["system"] for row in rows):
        own = [cells.get((system, test_set), {}) for test_set in test_sets]
        wers = [
            _number(row.get("wer")) + " *" * (row.get("p_value", 1) < _SIGNIFICANCE) for row in own
        ]
        gains = [row["relative_gain"] for row in own if row.get("relative_gain") is not None]
        body.append([system, *wers, _number(fmean(gains) if gains else None)])
    return _table(["system", *test_sets, "mean gain %"], body)


def _breakdown(rows: Sequence[Row], group: str) -> Iterator[str]:
    names = sorted(rows[0].get(f"wer_by_{group}", ()), key=lambda name: (len(name), name))
    if 1 < len(names) < rows[0]["utterances"]:
        yield f"### {_escaped(rows[0]['test_set'])}: WER % by {group}\n"
        body = [[name, *(_number(row[f"wer_by_{group}"][name]) for row in rows)] for name in names]
        yield _table([group, *(row["system"] for row in rows)], body)


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}"


def _escaped(text: str) -> str:
    return re.sub(r"([\\`|<>\[\]&])", r"\\\1", text)


def _table(header: list[str], body: list[list[str]]) -> str:
    header, *body = ([_escaped(cell) for cell in line] for line in [header, *body])
    return tabulate(body, header, tablefmt="github", disable_numparse=True) + "\n"
