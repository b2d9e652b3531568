"""Deciding whether the checkpoint in a folder belongs to the run that is about to start."""

import hashlib
import itertools
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from espnet_ext.errors import InputError, examples
from espnet_ext.features.interface import FEATURES_FILE
from espnet_ext.files import file_digest, files_under, read_json, write_json
from espnet_ext.progress import note
from espnet_ext.training.checkpoints import CHECKPOINT, recover


def claim_folder(
    folder: Path,
    architecture: dict[str, Any],
    settings: dict[str, Any],
    data: Iterable[Path],
    max_epoch: int,
    sized_for_minutes: int | None = None,
) -> None:
    """Keep the checkpoint if at most `max_epoch` grew. Else move it aside, and start afresh.

    Another architecture is refused, as that is more likely a second experiment than a correction,
    unless --size-to-data chose it for another amount of speech.
    """
    record = folder / "run.json"
    digests = [_digest(file) for path in data for file in files_under(path)]
    new = {"architecture": architecture, "settings": {**settings, "data": digests}}
    new = json.loads(json.dumps(new, default=str))
    recover(folder)
    if (folder / CHECKPOINT).exists():
        old = read_json(record) if record.exists() else {**new, "settings": {"data": None}}
        shared = old["settings"].keys() & new["settings"].keys()
        rebuilt = _changed(old["architecture"], new["architecture"])
        if rebuilt and sized_for_minutes in (None, old.get("sized_for_minutes")):
            raise InputError(
                f"{folder} holds a model with another {examples(rebuilt)}. "
                "Use another --work-dir, or remove that folder to train afresh"
            )
        # Only what both know: another release of ESPnet has other options.
        changed = [key for key in _changed(old["settings"], new["settings"]) if key in shared]
        changed += rebuilt
        if changed or max_epoch < old["max_epoch"]:
            names = (folder.with_name(f"{folder.name}.old{n}") for n in itertools.count(1))
            backup = folder.rename(next(name for name in names if not name.exists()))
            reason = examples(changed or ["max_epoch"])
            note(f"training starts afresh, as {reason} changed; the earlier run is in {backup}")
    write_json(record, {**new, "max_epoch": max_epoch, "sized_for_minutes": sized_for_minutes})


def _digest(file: Path) -> str:
    """Of a network's features.json as release 0.3.0 wrote it, so that its checkpoints go on."""
    if file.name != FEATURES_FILE:
        return file_digest(file)
    settings = {key: value for key, value in read_json(file).items() if key != "kind"}
    text = json.dumps(settings, indent=1, ensure_ascii=False) + "\n"
    return hashlib.sha256(text.encode()).hexdigest()


def _changed(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return sorted(key for key in old.keys() | new.keys() if old.get(key) != new.get(key))
