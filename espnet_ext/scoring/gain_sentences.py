"""How a system did on a test set beside its baseline, and whether the difference is real."""

from collections.abc import Sequence

from espnet_ext.scoring.formatting import interval, is_significant, p_value
from espnet_ext.scoring.results_file import Row


def result_sentences(row: Row, rivals: Sequence[Row]) -> str:
    """`rivals` are the rows of the same test set."""
    metric = row["metric"]
    result = (
        f"On {row['test_set']}, {row['system']} has a {metric.upper()} of {row[metric]:.1f}% "
        f"(95% interval {interval(row[f'{metric}_interval'])})"
    )
    if row["baseline"]:
        return f"{result}. It is the baseline."
    if "compared_with" not in row:
        return f"{result}. No baseline was scored there, so no gain is measured."
    baseline = next(each for each in rivals if each["system"] == row["compared_with"])
    return (
        f"{result}, against {baseline[metric]:.1f}% for its baseline, {baseline['system']}. "
        + _difference(row, baseline[metric] - row[metric])
    )


def _difference(row: Row, fall: float) -> str:
    if not fall:
        return "There is no gain: they make equally many errors."
    kind = "gain" if fall > 0 else "loss"
    p = p_value(row["p_value"])
    evidence = f"p {p}" if p.startswith("below") else f"p = {p}"
    if bounds := row["gain_interval"]:
        bounds = bounds if fall > 0 else [0 - bounds[1], 0 - bounds[0]]
        evidence = f"95% interval {interval(bounds)}, {evidence}"
    gain = row["relative_gain"]  # None if the baseline makes no errors
    size = "" if gain is None else f"{abs(gain):.1f}% "
    errors = f"{size}{'fewer' if fall > 0 else 'more'} errors ({evidence})"
    if is_significant(row):
        return f"The {kind} is significant: {errors}."
    return f"The {kind} is not significant, and may be chance: {errors}."
