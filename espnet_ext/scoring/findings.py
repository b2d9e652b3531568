"""What RESULTS.md and report.html both say."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from espnet_ext.scoring.detail_tables import detail_tables
from espnet_ext.scoring.results_file import Row
from espnet_ext.scoring.run_facts import run_facts
from espnet_ext.scoring.system_names import meanings_of
from espnet_ext.scoring.tables import Table, main_tables
from espnet_ext.scoring.verdict import Verdict, verdicts


class Findings(NamedTuple):
    facts: list[str]
    verdicts: list[Verdict]
    tables: list[Table]
    details: list[Table]
    meanings: dict[str, str]  # of the systems' names


def findings_of(
    rows: Sequence[Row], exp: Path, recipe: str, translations: Mapping[str, Mapping[str, Any]]
) -> Findings:
    return Findings(
        list(run_facts(rows, exp, recipe)),
        list(verdicts(rows, exp)),
        list(main_tables(rows, translations)),
        list(detail_tables(rows)),
        meanings_of(row["system"] for row in rows),
    )
