"""The rows of a CSV or TSV file, as spreadsheets and Common Voice write them."""

import csv
import re
from collections.abc import Callable, Iterator

_MAX_LINES_IN_A_CELL = 20


def cells_of(text: str, separator: str) -> list[str] | None:
    """None if the quotes in `text` are not those of CSV."""
    if '"' not in text:
        return text.split(separator)
    try:
        (cells,) = csv.reader([text], delimiter=separator, strict=True, skipinitialspace=True)
    except csv.Error, ValueError:
        return None
    return cells


def split_rows(
    lines: list[str], first: int, separator: str, starts_a_row: Callable[[str], bool]
) -> Iterator[tuple[int, list[str]]]:
    """Yield (line number, cells) for the non-empty rows from the index `first` on.

    Common Voice has quotes that never close, and a CSV reader lets one swallow the rows after it.
    So a cell goes on into the next line only if it closes, and no line on the way `starts_a_row`.
    """
    index = first
    while index < len(lines):
        end, cells = index + 1, cells_of(lines[index], separator)
        limit = min(index + _MAX_LINES_IN_A_CELL, len(lines))
        while cells is None and end < limit:
            if starts_a_row(lines[end]) and starts_a_row(" ".join(lines[index:end])):
                break
            end += 1
            cells = cells_of(" ".join(lines[index:end]), separator)
        if cells is None:
            end, cells = index + 1, lines[index].split(separator)
        if re.search(r"\S", "".join(cells)):
            yield index + 1, [cell.strip() for cell in cells]
        index = end
