"""The tables of a recipe's results, for RESULTS.md and report.html alike."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from espnet_ext.scoring.results import Row

_SIGNIFICANCE = 0.05


class Table(NamedTuple):
    title: str
    header: list[str]
    body: list[list[str]]
    remark: str = ""


def main_tables(
    rows: Sequence[Row], metric: str, translations: Mapping[str, Mapping[str, Any]]
) -> Iterator[Table]:
    """Systems that are named `variant@value` are a sweep, and get tables of their own."""
    other, name = "cer" if metric == "wer" else "wer", metric.upper()
    swept, rows = [row for row in rows if "@" in row["system"]], unswept(rows)
    rates = [f"{name} %", "95% interval", f"{other.upper()} %"]
    yield Table(
        "",
        ["system", "test set", *rates, "gain %", "its interval", "p", "unseen words %"],
        [
            [
                row["system"],
                row["test_set"],
                _number(row[metric]),
                " to ".join(map(_number, row[f"{metric}_interval"])),
                _number(row[other]),
                _number(row.get("relative_gain")),
                " to ".join(map(_number, row.get("gain_interval") or ())),
                f"{row['p_value']:.3f}" if "p_value" in row else "",
                _number(row["unseen_words"]),
            ]
            for row in rows
        ],
    )
    if len(by_test_set(rows)) > 1 and len({row["system"] for row in rows}) > 1:
        yield _comparison(rows, metric)
    for test_set, own in by_test_set(swept).items():
        yield from _grids(f"Sweep: {name} % on {test_set}, and on dev in brackets", own, metric)
    body = [
        [
            model,
            _number(own["bleu"]),
            _number(own["chrf"]),
            str(own["sentences"]),
            own["references"],
        ]
        for model, own in translations.items()
        if "bleu" in own
    ]
    if body:
        yield Table(
            "Translation, on dev", ["model", "BLEU", "chrF", "sentences", "references"], body
        )


def detail_tables(rows: Sequence[Row], metric: str) -> Iterator[Table]:
    rows, name = unswept(rows), metric.upper()
    keys = ["system", "test_set", "utterances", "words", "substitutions", "deletions", "insertions"]
    keys += [key for key in ("lm_weight", "word_penalty", "ctc_weight") if key in rows[-1]]
    yield Table(
        "Details",
        [*(key.replace("_", " ") for key in keys), f"dev {name} %"],
        [
            [*(str(row.get(key, "")) for key in keys), _number(row.get(f"dev_{metric}"))]
            for row in rows
        ],
        f"Gain is the relative fall in {name} from the baseline. Its 95% interval and p are from a "
        "paired bootstrap over utterances. Unseen words are test words that the corpus's training "
        "text lacks.",
    )
    for test_set, own in by_test_set(rows).items():
        for group in ("age", "speaker"):
            key = f"wer_by_{group}"
            names = sorted(own[0].get(key, ()), key=lambda name: (len(name), name))
            if 1 < len(names) < own[0]["utterances"]:
                body = [[name, *(_number(row[key][name]) for row in own)] for name in names]
                header = [group, *(row["system"] for row in own)]
                yield Table(f"{test_set}: WER % by {group}", header, body)


def unswept(rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if "@" not in row["system"]]


def by_test_set(rows: Sequence[Row]) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(row["test_set"], []).append(row)
    return groups


def _grids(title: str, rows: Sequence[Row], metric: str) -> Iterator[Table]:
    """Variants that were tried at the same values share a table."""
    cells: dict[str, dict[str, str]] = {}
    for row in rows:
        variant, value = row["system"].split("@")
        rates = _number(row[metric]), _number(row[f"dev_{metric}"])
        cells.setdefault(variant, {})[value] = "{} ({})".format(*rates)
    for values in dict.fromkeys(map(tuple, cells.values())):
        body = [[variant, *own.values()] for variant, own in cells.items() if tuple(own) == values]
        yield Table(title, ["variant", *values], body)


def _comparison(rows: Sequence[Row], metric: str) -> Table:
    """Systems down and test sets across, as in Rolland et al."""
    test_sets = list(by_test_set(rows))
    cells = {(row["system"], row["test_set"]): row for row in rows}
    body = []
    for system in dict.fromkeys(row["system"] for row in rows):
        own = [cells.get((system, test_set), {}) for test_set in test_sets]
        rates = [
            _number(row.get(metric)) + " *" * (row.get("p_value", 1) < _SIGNIFICANCE) for row in own
        ]
        gains = [row["relative_gain"] for row in own if row.get("relative_gain") is not None]
        body.append([system, *rates, _number(fmean(gains) if gains else None)])
    remark = f"A star marks a difference from the baseline at p < {_SIGNIFICANCE}."
    return Table(
        f"{metric.upper()} % by system", ["system", *test_sets, "mean gain %"], body, remark
    )


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}"
