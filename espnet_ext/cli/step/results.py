from pathlib import Path

import click

from espnet_ext.cli.options import FOLDER, PATH
from espnet_ext.files import write_json, write_lines
from espnet_ext.scoring.markdown import results_markdown
from espnet_ext.scoring.results import Decoded, collect_results


@click.command()
@click.argument("json_file", type=PATH)
@click.argument("markdown_file", type=PATH)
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
    baseline: str,
    metric: str,
    runs: tuple[tuple[str, str, Path, Path, Path], ...],
) -> None:
    rows = collect_results([Decoded(*run) for run in runs], baseline, json_file.parent, metric)
    write_json(json_file, rows)
    write_lines(markdown_file, results_markdown(rows, metric))
