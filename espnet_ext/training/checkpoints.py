"""Checkpoints that outlive a kill, a full disk and a crash of the machine."""

import datetime
import os
import traceback
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from espnet_ext.errors import InputError
from espnet_ext.files import write_json
from espnet_ext.progress import warn

CHECKPOINT, _PREVIOUS = "checkpoint.pth", "checkpoint.previous.pth"
# The statistics in a checkpoint of release 0.3.0 have these types. None of them runs code.
_NUMPY_NUMBERS: list[Any] = [np.float64(0).__reduce__()[0], np.dtype, np.dtypes.Float64DType]
torch.serialization.add_safe_globals([datetime.timedelta, *_NUMPY_NUMBERS])


def make_way_for_checkpoint(folder: Path) -> None:
    """ESPnet overwrites its only checkpoint in place, so the last one first gets another name.

    The weights of earlier epochs go to the disk too, as averaging will need them.
    """
    for path in folder.glob("*.pth"):
        if path.exists():  # not a link to an epoch that ESPnet has removed
            with open(path, "rb") as file:
                os.fsync(file.fileno())
    if (folder / CHECKPOINT).exists():
        (folder / CHECKPOINT).replace(folder / _PREVIOUS)


@contextmanager
def explaining_failed_saves(folder: Path) -> Iterator[None]:
    """torch reports a full disk as a RuntimeError about its zip file."""
    try:
        yield
    except (OSError, RuntimeError) as error:
        frames = traceback.walk_tb(error.__traceback__)
        if not any(frame.f_code is torch.save.__code__ for frame, _ in frames):
            raise
        raise InputError(
            f"cannot write a checkpoint in {folder}; is the disk full? "
            "Make room, and run the same command"
        ) from None


def recover(folder: Path) -> None:
    """Leave as the checkpoint the last one that is whole."""
    current, previous = folder / CHECKPOINT, folder / _PREVIOUS
    if current.exists() and not is_whole(current):
        warn(f"{current} is damaged, so its epoch is trained again")
        current.replace(current.with_suffix(".damaged"))
    if not current.exists() and previous.exists():
        previous.replace(current)
        recover(folder)


def is_whole(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except FileNotFoundError, zipfile.BadZipFile:
        return False


def write_history(folder: Path) -> None:
    """history.json: each epoch's means, for the learning curves."""
    stats = torch.load(folder / CHECKPOINT, "cpu", weights_only=True, mmap=True)["reporter"][
        "stats"
    ]
    epochs = [
        {
            f"{phase}/{name}": float(value)
            for phase, values in stats[epoch].items()
            for name, value in values.items()
            if "time" not in name and value == value  # not NaN, which JSON lacks
        }
        for epoch in sorted(stats)
    ]
    write_json(folder / "history.json", epochs)
