"""The cells of Excel and OpenDocument workbooks, through python-calamine."""

from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError

from espnet_ext.errors import InputError


def read_workbook(path: Path) -> dict[str, list[list[Any]]]:
    """The rows of each worksheet, from row 1. An error such as #REF! is that text."""
    try:
        with CalamineWorkbook.from_path(path) as book:
            has_merges = path.suffix.lower() != ".ods"  # calamine cannot tell those of ODS
            return {name: _rows(book, name, has_merges) for name in book.sheet_names}
    except (CalamineError, OSError) as error:
        raise InputError(f"{path} is not a readable workbook: {error}") from None


def _rows(book: CalamineWorkbook, name: str, has_merges: bool) -> list[list[Any]]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=has_merges)
    rows = [
        [cell.value if isinstance(cell, CellError) else cell for cell in row]
        for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
    ]
    # A speaker or a file is often written once, in a cell that spans its rows.
    for (top, column), (bottom, _) in sheet.merged_cell_ranges if has_merges else ():
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    return rows
