"""The last lines of a run of several recipes."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from tabulate import tabulate

from espnet_ext.files import read_json
from espnet_ext.scoring.results_file import RESULTS_FILE, best_on_dev, by_test_set, model_folder_of
from espnet_ext.scoring.verdict import command_to_try


def summary_lines(work_dirs: Sequence[Path]) -> Iterator[str]:
    """Each recipe's best system on dev, for each test set."""
    best = [
        (folder, best_on_dev(rows))
        for folder in work_dirs
        for rows in by_test_set(read_json(folder / RESULTS_FILE)).values()
    ]
    keys = ("corpus", "system", "wer", "cer")
    body = [[folder.name, *(row[key] for key in keys)] for folder, row in best]
    header = ["recipe", "corpus", "best on dev", "test WER %", "CER %"]
    yield tabulate(body, header, tablefmt="github", floatfmt=".1f") + "\n"
    for folder in work_dirs:
        yield f"Report: {folder / 'exp/report.html'}"
    if usable := [(folder, row) for folder, row in best if model_folder_of(row)]:
        folder, row = min(usable, key=lambda each: each[1]["dev_wer"])
        yield command_to_try(row, folder / "exp")
