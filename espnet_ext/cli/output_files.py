"""A folder with a file for each utterance, whose files people go on to correct by hand."""

import os
from collections.abc import Iterable
from pathlib import Path

from espnet_ext.config import require
from espnet_ext.errors import InputError, examples
from espnet_ext.files import write_lines


class OutputFiles:
    """Making one refuses to replace any file, unless `overwrite`. So make it before the work."""

    def __init__(self, folder: Path, suffix: str, ids: Iterable[str], overwrite: bool) -> None:
        self._folder, self._suffix, self._overwrite = folder, suffix, overwrite
        self._written: dict[str, Path] = {}  # by the name without letter case
        require(folder.is_dir() or not folder.exists(), f"{folder} is not a folder")
        existing = [file.name for file in map(self._file, ids) if os.path.lexists(file)]
        require(
            overwrite or not existing,
            f"{folder} already has {examples(existing)}; name another folder, or give --overwrite",
        )

    def write(self, utterance_id: str, lines: Iterable[str]) -> None:
        file = self._file(utterance_id)
        twin = self._written.get(file.name.casefold())
        try:
            if twin and file.exists() and file.samefile(twin):
                raise InputError(f"this disk treats {file.name} as {twin.name}; rename one input")
            require(
                self._overwrite or not os.path.lexists(file),
                f"{file} has appeared since the start, and is kept",
            )
            write_lines(file, lines)
        except OSError as error:
            raise InputError(f"cannot write {file}: {error.strerror}") from None
        self._written[file.name.casefold()] = file

    def _file(self, utterance_id: str) -> Path:
        name = utterance_id.replace("%", "%25").replace("/", "%2F").replace("\0", "%00")
        return self._folder / (name + self._suffix)
