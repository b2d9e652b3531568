from pathlib import Path

import click

from espnet_ext.cli.options import FILE, FOLDER, PATH
from espnet_ext.files import read_json, write_json, write_lines
from espnet_ext.scoring.markdown import results_markdown
from espnet_ext.scoring.report import write_report
from espnet_ext.scoring.results import Decoded, collect_results
from espnet_ext.scoring.tables import detail_tables, main_tables


@click.command()
@click.argument("json_file", type=PATH)
@click.argument("markdown_file", type=PATH)
@click.argument("html_file", type=PATH)
@click.option(
    "--translation", "translations", type=(str, FILE), multiple=True, metavar="NAME SCORES"
)
@click.option("--pictures", type=FOLDER, help="Its PNG files join the diagnostics.")
@click.option("--baseline", required=True)
@click.option("--metric", type=click.Choice(["wer", "cer"]), default="wer")
@click.option(
    "--run",
    "runs",
    type=(str, str, FOLDER, FOLDER, FOLDER),
    multiple=True,
    required=True,
    metavar="SYSTEM CORPUS DATA DECODE MODEL",
)
def command(
    json_file: Path,
    markdown_file: Path,
    html_file: Path,
    translations: tuple[tuple[str, Path], ...],
    pictures: Path | None,
    baseline: str,
    metric: str,
    runs: tuple[tuple[str, str, Path, Path, Path], ...],
) -> None:
    rows = collect_results([Decoded(*run) for run in runs], baseline, json_file.parent, metric)
    write_json(json_file, rows)
    scores = {name: read_json(file) for name, file in translations}
    main, details = list(main_tables(rows, metric, scores)), list(detail_tables(rows, metric))
    write_lines(markdown_file, results_markdown(main + details))
    write_report(
        html_file, rows, metric, (main, details), sorted(pictures.glob("*.png")) if pictures else []
    )
