"""RESULTS.md, readable in a terminal too."""

import re
from collections.abc import Iterator, Sequence
from statistics import fmean

from tabulate import tabulate

from espnet_ext.scoring.results import Row

DETAILS_HEADING = "## Details"  # a recipe prints what stands above it
_SIGNIFICANCE = 0.05


def results_markdown(rows: Sequence[Row], metric: str = "wer") -> Iterator[str]:
    """Systems that are named `variant@value` are a sweep, and get a table of their own."""
    other, name = "cer" if metric == "wer" else "wer", metric.upper()
    swept = [row for row in rows if "@" in row["system"]]
    rows = [row for row in rows if "@" not in row["system"]]
    yield "# Results\n"
    rates = [f"{name} %", "95% interval", f"{other.upper()} %"]
    yield _table(
        ["system", "test set", *rates, "gain %", "p", "unseen words %"],
        [
            [
                row["system"],
                row["test_set"],
                _number(row[metric]),
                " to ".join(map(_number, row[f"{metric}_interval"])),
                _number(row[other]),
                _number(row.get("relative_gain")),
                f"{row['p_value']:.3f}" if "p_value" in row else "",
                _number(row["unseen_words"]),
            ]
            for row in rows
        ],
    )
    if len({row["test_set"] for row in rows}) > 1 and len({row["system"] for row in rows}) > 1:
        yield f"## {name} % by system\n"
        yield _comparison(rows, metric)
        yield f"A star marks a difference from the baseline at p < {_SIGNIFICANCE}.\n"
    for test_set in dict.fromkeys(row["test_set"] for row in swept):
        yield f"## Sweep: {name} % on {_escaped(test_set)}, and on dev in brackets\n"
        yield _grid([row for row in swept if row["test_set"] == test_set], metric)
    yield f"{DETAILS_HEADING}\n"
    yield (
        f"Gain is the relative fall in {name} from the baseline, and p is from a paired bootstrap "
        "over utterances.\nUnseen words are test words that the corpus's training text lacks.\n"
    )
    keys = ["system", "test_set", "utterances", "words", "substitutions", "deletions", "insertions"]
    keys += [key for key in ("lm_weight", "word_penalty", "ctc_weight") if key in rows[0]]
    yield _table(
        [*(key.replace("_", " ") for key in keys), f"dev {name} %"],
        [[*(str(row[key]) for key in keys), _number(row[f"dev_{metric}"])] for row in rows],
    )
    for test_set in dict.fromkeys(row["test_set"] for row in rows):
        for group in ("age", "speaker"):
            yield from _breakdown([row for row in rows if row["test_set"] == test_set], group)


def _grid(rows: Sequence[Row], metric: str) -> str:
    cells: dict[str, dict[str, str]] = {}
    for row in rows:
        variant, value = row["system"].split("@")
        rates = _number(row[metric]), _number(row[f"dev_{metric}"])
        cells.setdefault(variant, {})[value] = "{} ({})".format(*rates)
    values = list(dict.fromkeys(value for own in cells.values() for value in own))
    body = [[variant, *(own.get(each, "") for each in values)] for variant, own in cells.items()]
    return _table(["variant", *values], body)


def _comparison(rows: Sequence[Row], metric: str) -> str:
    """Systems down and test sets across, as in Rolland et al."""
    test_sets = list(dict.fromkeys(row["test_set"] for row in rows))
    cells = {(row["system"], row["test_set"]): row for row in rows}
    body = []
    for system in dict.fromkeys(row["system"] for row in rows):
        own = [cells.get((system, test_set), {}) for test_set in test_sets]
        rates = [
            _number(row.get(metric)) + " *" * (row.get("p_value", 1) < _SIGNIFICANCE) for row in own
        ]
        gains = [row["relative_gain"] for row in own if row.get("relative_gain") is not None]
        body.append([system, *rates, _number(fmean(gains) if gains else None)])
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
