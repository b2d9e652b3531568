"""Checkpoints that outlive a kill, a full disk and a crash of the machine."""

import os
import zipfile
from pathlib import Path

import torch

from espnet_ext.errors import InputError
from espnet_ext.files import replacing, write_json
from espnet_ext.progress import warn

CHECKPOINT, _PREVIOUS = "checkpoint.pth", "checkpoint.previous.pth"
_torch_save = torch.save


def save_whole(value: object, path: Path) -> None:
    path = Path(path)
    try:
        with replacing(path) as partial, open(partial, "wb") as file:
            _torch_save(value, file)
            file.flush()
            os.fsync(file.fileno())
            if path.name == CHECKPOINT and path.exists():
                path.replace(path.with_name(_PREVIOUS))
    except (OSError, RuntimeError) as error:  # torch reports a failed write as the second
        cause = error.__context__ or error
        raise InputError(
            f"cannot write {path}: {cause}. Make room, and run the same command"
        ) from None


def recover(folder: Path) -> None:
    """Leave as the checkpoint the last one that is whole."""
    current, previous = folder / CHECKPOINT, folder / _PREVIOUS
    if current.exists() and not _is_whole(current):
        warn(f"{current} is damaged, so its epoch is trained again")
        current.replace(current.with_suffix(".damaged"))
    if not current.exists() and previous.exists():
        previous.replace(current)
        recover(folder)


def _is_whole(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except zipfile.BadZipFile:
        return False


def write_history(folder: Path) -> None:
    """history.json: each epoch's means, for the learning curves."""
    stats = torch.load(folder / CHECKPOINT, "cpu", weights_only=False, mmap=True)["reporter"][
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
