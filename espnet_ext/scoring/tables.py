"""The tables of a recipe's results, for RESULTS.md and report.html alike."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from espnet_ext.scoring.results_file import Row, by_test_set, dev_rate, unswept

_SIGNIFICANCE = 0.05


class Table(NamedTuple):
    title: str
    header: list[str]
    body: list[list[str]]
    remark: str = ""


def main_tables(
    rows: Sequence[Row], translations: Mapping[str, Mapping[str, Any]]
) -> Iterator[Table]:
    """A sweep gets tables of its own, and so do corpora that are reported by another metric."""
    for metric in dict.fromkeys(row["metric"] for row in rows):
        swept = [row for row in rows if row["metric"] == metric and "@" in row["system"]]
        own = [row for row in unswept(rows) if row["metric"] == metric]
        yield _rates(own, metric)
        if any("seeds" in row for row in own):
            yield _seeds([row for row in own if "seeds" in row], metric)
        if len(by_test_set(own)) > 1 and len({row["system"] for row in own}) > 1:
            yield _comparison(own, metric)
        for test_set, variants in by_test_set(swept).items():
            title = f"Sweep: {metric.upper()} % on {test_set}, and on dev in brackets"
            yield from _grids(title, variants, metric)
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


def detail_tables(rows: Sequence[Row]) -> Iterator[Table]:
    rows = unswept(rows)
    keys = ["utterances", "words", "substitutions", "deletions", "insertions"]
    keys += [key for key in ("lm_weight", "word_penalty", "ctc_weight") if key in rows[-1]]
    dev_header = " or ".join(dict.fromkeys(row["metric"].upper() for row in rows))
    yield Table(
        "Details",
        ["system", "test set", *(key.replace("_", " ") for key in keys), f"dev {dev_header} %"],
        [
            [
                row["system"],
                row["test_set"],
                *(f"{round(row[key], 2):.10g}" if key in row else "" for key in keys),
                _number(dev_rate(row)),
            ]
            for row in rows
        ],
        "Gain is the relative fall in the error rate. Its 95% interval is from a paired bootstrap, "
        "and p from a paired permutation test. Unseen words are test words that the corpus's "
        "training text lacks.",
    )
    if leaks := rows[0].get("leaks"):
        yield _leaks(leaks)
    for test_set, own in by_test_set(rows).items():
        for group in ("age", "speaker"):
            key = f"wer_by_{group}"
            names = sorted(own[0].get(key, ()), key=lambda name: (len(name), name))
            if 1 < len(names) < own[0]["utterances"]:
                body = [[name, *(_number(row[key][name]) for row in own)] for name in names]
                header = [group, *(row["system"] for row in own)]
                yield Table(f"{test_set}: WER % by {group}", header, body)


def _rates(rows: Sequence[Row], metric: str) -> Table:
    other = "cer" if metric == "wer" else "wer"
    header = ["system", "test set", f"{metric.upper()} %", "95% interval", f"{other.upper()} %"]
    header += ["gain %", "its interval", "p", "unseen words %", "role"]
    body = [
        [
            row["system"],
            row["test_set"],
            _number(row[metric]),
            " to ".join(map(_number, row[f"{metric}_interval"])),
            _number(row[other]),
            _number(row.get("relative_gain")),
            " to ".join(map(_number, row.get("gain_interval") or ())),
            _p_value(row["p_value"]) if "p_value" in row else "",
            _number(row["unseen_words"]),
            ", ".join(_roles(row, rows)),
        ]
        for row in rows
    ]
    units = (
        f"the {own[0]['resampled_units']} {own[0]['resampled']} of {test_set}"
        for test_set, own in by_test_set(rows).items()
    )
    return Table("", header, body, f"Intervals and p resample {', '.join(units)}.")


def _roles(row: Row, rows: Sequence[Row]) -> Iterator[str]:
    if row["baseline"]:
        yield "baseline"
    baselines = {each["system"] for each in rows if each["baseline"]}
    if "compared_with" in row and row["compared_with"] not in baselines:
        yield f"gain over {row['compared_with']}"
    if row["best"]:
        yield "best on dev"


def _seeds(rows: Sequence[Row], metric: str) -> Table:
    header = ["system", "test set", *(f"seed {each['seed']}" for each in rows[0]["seeds"])]
    body = [
        [
            row["system"],
            row["test_set"],
            *(_number(each[metric]) for each in row["seeds"]),
            _number(row[metric]),
            _number(row[f"{metric}_spread"]),
        ]
        for row in rows
    ]
    remark = (
        "The other tables give these means. Their intervals cover the choice of test speech, and "
        "the standard deviation here shows what the seed adds."
    )
    title = f"{metric.upper()} % by seed"
    return Table(title, [*header, "mean", "standard deviation"], body, remark)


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
        rates = [_number(row.get(metric)) + (" *" if _is_significant(row) else "") for row in own]
        gains = [row["relative_gain"] for row in own if row.get("relative_gain") is not None]
        body.append([system, *rates, _number(fmean(gains) if gains else None)])
    remark = f"A star marks a difference from the baseline at p < {_SIGNIFICANCE}."
    return Table(
        f"{metric.upper()} % by system", ["system", *test_sets, "mean gain %"], body, remark
    )


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}"


def _p_value(value: float) -> str:
    return f"{value:.3f}" if value >= 0.001 else "below 0.001"


def _is_significant(row: Row) -> bool:
    return row.get("p_value", 1) < _SIGNIFICANCE
