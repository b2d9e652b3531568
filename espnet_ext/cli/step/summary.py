from pathlib import Path

import click
from tabulate import tabulate

from espnet_ext.cli.options import FOLDER
from espnet_ext.files import read_json
from espnet_ext.scoring.results_file import best_trained, by_test_set, unswept
from espnet_ext.scoring.verdict import command_to_try


@click.command()
@click.argument("work_dirs", type=FOLDER, nargs=-1, required=True)
def command(work_dirs: tuple[Path, ...]) -> None:
    """Each recipe's best system on dev, for each test set."""
    best = [
        (folder, best_trained(rows))
        for folder in work_dirs
        for rows in by_test_set(unswept(read_json(folder / "exp/results.json"))).values()
    ]
    body = [
        [folder.name, *(row[key] for key in ("corpus", "system", "wer", "cer"))]
        for folder, row in best
    ]
    header = ["recipe", "corpus", "best on dev", "test WER %", "CER %"]
    click.echo(tabulate(body, header, tablefmt="github", floatfmt=".1f") + "\n")
    for folder in work_dirs:
        click.echo(f"Report: {folder / 'exp/report.html'}")
    folder, row = min(best, key=lambda each: each[1]["wer"])
    click.echo(command_to_try(row, folder / "exp"))
