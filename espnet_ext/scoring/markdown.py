"""RESULTS.md, readable in a terminal too."""

import re
from collections.abc import Iterable, Iterator

from tabulate import tabulate

from espnet_ext.scoring.tables import Table

DETAILS_HEADING = "## Details"  # a recipe prints what stands above it


def results_markdown(tables: Iterable[Table]) -> Iterator[str]:
    yield "# Results\n"
    for table in tables:
        if table.title:
            yield f"## {_escaped(table.title)}\n"
        header, *body = ([_escaped(cell) for cell in line] for line in [table.header, *table.body])
        yield tabulate(body, header, tablefmt="github", disable_numparse=True) + "\n"
        if table.remark:
            yield table.remark + "\n"


def _escaped(text: str) -> str:
    return re.sub(r"([\\`|<>\[\]&])", r"\\\1", text)
