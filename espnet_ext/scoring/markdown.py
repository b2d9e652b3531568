"""RESULTS.md, readable in a terminal too."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tabulate import tabulate

if TYPE_CHECKING:  # the runner imports this module, and should start without NumPy
    from espnet_ext.scoring.findings import Findings

DETAILS_HEADING = "## Details"  # a recipe prints what stands above it


def results_markdown(findings: Findings) -> Iterator[str]:
    yield "# Results\n"
    yield _escaped(" ".join(findings.facts)) + "\n"
    for verdict in findings.verdicts:
        yield _escaped(verdict.advice) + "\n"
        yield "".join(f"- {_escaped(reason)}\n" for reason in verdict.reasons)
    for table in findings.tables + findings.details:
        if table.title:
            yield f"## {_escaped(table.title)}\n"
        header, *body = ([_escaped(cell) for cell in line] for line in [table.header, *table.body])
        yield tabulate(body, header, tablefmt="github", disable_numparse=True) + "\n"
        if table.remark:
            yield _escaped(table.remark) + "\n"
    if findings.meanings:
        yield "## What the names mean\n"
    for name, meaning in findings.meanings.items():
        yield _escaped(f"- {name}: {meaning}")


def _escaped(text: str) -> str:
    return re.sub(r"([\\`|<>\[\]&])", r"\\\1", text)
