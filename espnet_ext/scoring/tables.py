"""The main tables of a recipe's results, for RESULTS.md and report.html alike."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from espnet_ext.scoring.formatting import SIGNIFICANCE, interval, is_significant, number, p_value
from espnet_ext.scoring.results_file import Row, by_test_set, dev_rate, unswept

_LEAST_USEFUL_BLEU = 10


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
    if scored := {model: own for model, own in translations.items() if "bleu" in own}:
        yield _translation(scored)


def _rates(rows: Sequence[Row], metric: str) -> Table:
    other = "cer" if metric == "wer" else "wer"
    header = ["system", "test set", f"{metric.upper()} %", "95% interval", f"{other.upper()} %"]
    header += [f"dev {metric.upper()} %", "gain %", "its interval", "p", "significant", "role"]
    body = [
        [
            row["system"],
            row["test_set"],
            number(row[metric]),
            interval(row[f"{metric}_interval"]),
            number(row[other]),
            number(dev_rate(row)),
            *_gain_cells(row),
            ", ".join(_roles(row, rows)),
        ]
        for row in rows
    ]
    units = (
        f"the {own[0]['resampled_units']} {own[0]['resampled']} of {test_set}"
        for test_set, own in by_test_set(rows).items()
    )
    remark = (
        f"Gain is the relative fall in {metric.upper()} from the baseline, and is significant if p "
        f"is below {SIGNIFICANCE}. Intervals and p resample {', '.join(units)}."
    )
    return Table("", header, body, remark)


def _gain_cells(row: Row) -> list[str]:
    if "compared_with" not in row:
        return [""] * 4
    return [
        number(row["relative_gain"]),
        interval(row["gain_interval"]),
        p_value(row["p_value"]),
        "yes" if is_significant(row) else "no",
    ]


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
            *(number(each[metric]) for each in row["seeds"]),
            number(row[metric]),
            number(row[f"{metric}_spread"]),
        ]
        for row in rows
    ]
    remark = (
        "The other tables give these means. Their intervals cover the choice of test speech, and "
        "the standard deviation here shows what the seed adds."
    )
    title = f"{metric.upper()} % by seed"
    return Table(title, [*header, "mean", "standard deviation"], body, remark)


def _translation(scores: Mapping[str, Mapping[str, Any]]) -> Table:
    body = [
        [model, number(own["bleu"]), number(own["chrf"]), str(own["sentences"]), own["references"]]
        for model, own in scores.items()
    ]
    remark = "BLEU and chrF measure the overlap with the references, from 0 to 100."
    if failed := [model for model, own in scores.items() if own["bleu"] < _LEAST_USEFUL_BLEU]:
        remark += (
            f" A model with a BLEU under {_LEAST_USEFUL_BLEU} hardly translates, so any gain from "
            f"it is probably from learning the target language's text: {'; '.join(failed)}."
        )
    header = ["model", "BLEU", "chrF", "sentences", "references"]
    return Table("Translation, on dev", header, body, remark)


def _grids(title: str, rows: Sequence[Row], metric: str) -> Iterator[Table]:
    """Variants that were tried at the same values share a table."""
    cells: dict[str, dict[str, str]] = {}
    for row in rows:
        variant, value = row["system"].split("@")
        rates = number(row[metric]), number(row[f"dev_{metric}"])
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
        rates = [number(row.get(metric)) + (" *" if is_significant(row) else "") for row in own]
        gains = [row["relative_gain"] for row in own if row.get("relative_gain") is not None]
        body.append([system, *rates, number(fmean(gains) if gains else None)])
    remark = f"A star marks a difference from the system's baseline with p below {SIGNIFICANCE}."
    return Table(
        f"{metric.upper()} % by system", ["system", *test_sets, "mean gain %"], body, remark
    )
