"""Numbers as the results show them, in tables and sentences alike."""

from espnet_ext.scoring.results_file import Row

SIGNIFICANCE = 0.05


def is_significant(row: Row) -> bool:
    return row.get("p_value", 1) < SIGNIFICANCE


def number(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}"


def interval(bounds: list[float] | None) -> str:
    return " to ".join(map(number, bounds or ()))


def p_value(value: float) -> str:
    return f"{value:.3f}" if value >= 0.001 else "below 0.001"


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
