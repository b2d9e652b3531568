from pathlib import Path

import click

from espnet_ext.cli.options import FILE, FOLDER, PATH
from espnet_ext.data.leaks import LeakLog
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
@click.option("--control", "controls", type=(str, str), multiple=True, metavar="SYSTEM CONTROL")
@click.option("--leaks", "leak_logs", type=FILE, multiple=True)
@click.option("--unchecked", multiple=True, help="A model whose training data is not known.")
@click.option(
    "--run",
    "runs",
    type=(str, str, str, FOLDER, FOLDER, FOLDER),
    multiple=True,
    required=True,
    metavar="SYSTEM CORPUS SEED DATA DECODE MODEL",
)
def command(
    json_file: Path,
    markdown_file: Path,
    html_file: Path,
    translations: tuple[tuple[str, Path], ...],
    pictures: Path | None,
    baseline: str,
    controls: tuple[tuple[str, str], ...],
    leak_logs: tuple[Path, ...],
    unchecked: tuple[str, ...],
    runs: tuple[tuple[str, str, str, Path, Path, Path], ...],
) -> None:
    log = LeakLog()
    for entry in (entry for file in leak_logs for entry in read_json(file)):
        log.add(**entry)
    for model in unchecked:
        log.not_checked(f"what {model} was trained on")
    decoded = [Decoded(*run) for run in runs]
    rows = collect_results(decoded, baseline, json_file.parent, dict(controls))
    rows = [row | {"leaks": log.entries} for row in rows]
    write_json(json_file, rows)
    scores = {name: read_json(file) for name, file in translations}
    main, details = list(main_tables(rows, scores)), list(detail_tables(rows))
    write_lines(markdown_file, results_markdown(main + details))
    write_report(
        html_file, rows, (main, details), sorted(pictures.glob("*.png")) if pictures else []
    )
