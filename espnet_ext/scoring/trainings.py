"""The trainings behind each system, placed after those that they started from."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import yaml

from espnet_ext.files import read_json, read_text
from espnet_ext.scoring.results_file import WHISPER, Row

_UPDATES = "train/total_count"
_HISTORY_FILE = "history.json"


class Training(NamedTuple):
    folder: Path
    epochs: Sequence[Mapping[str, float]]  # each epoch's means
    before: Training | None

    @property
    def first_update(self) -> float:
        return self.before.first_update + self.before.epochs[-1][_UPDATES] if self.before else 0

    def points(self, key: str) -> list[tuple[float, float]]:
        """(updates, value), counting the updates of the trainings before."""
        start = self.first_update
        return [(start + epoch[_UPDATES], epoch[key]) for epoch in self.epochs if key in epoch]


def trainings_of(rows: Sequence[Row], exp: Path) -> dict[str, Training]:
    """By name, for the rows of one corpus. Earlier trainings on that corpus are among them."""
    trainings: dict[str, Training] = {}
    for row in rows:
        own = (exp / row["model"]).parent
        # A multi-task model belongs to no one corpus, so its training is a folder higher.
        training = _read(own / "train") or _read(own.parent / "train")
        if training and row["system"] != WHISPER:
            before = training.before
            if before and before.folder.parent.name == row["corpus"]:  # as FixMatch's base model
                trainings.setdefault(before.folder.parent.parent.name, before)
            trainings[row["system"]] = training
    return trainings


def _read(folder: Path) -> Training | None:
    file = folder / _HISTORY_FILE
    epochs = read_json(file) if file.exists() else []
    return Training(folder, epochs, _training_before(folder)) if epochs else None


def _training_before(folder: Path) -> Training | None:
    file = folder / "config.yaml"
    config = yaml.safe_load(read_text(file)) if file.exists() else {}
    if not config.get("transfer_from"):
        return None
    # Relative to the folder that the config names, as the work folder may have moved since.
    route = os.path.relpath(Path(config["transfer_from"]).parent / "train", config["output_dir"])
    before = Path(os.path.normpath(folder / route))
    return _read(before) if route != "." else None
