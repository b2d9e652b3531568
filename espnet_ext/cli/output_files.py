"""A folder with a file for each utterance or recording, which people go on to correct by hand."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from espnet_ext.config import require
from espnet_ext.errors import InputError, examples
from espnet_ext.files import replacing


class OutputFiles:
    """Making one refuses to replace any file, unless `overwrite`. So make it before the work."""

    def __init__(self, folder: Path, suffix: str, names: Iterable[str], overwrite: bool) -> None:
        self._folder, self._suffix, self._overwrite = folder, suffix, overwrite
        self._written: dict[str, Path] = {}  # by the name without letter case
        require(folder.is_dir() or not folder.exists(), f"{folder} is not a folder")
        existing = [file.name for file in map(self.path, names) if os.path.lexists(file)]
        require(
            overwrite or not existing,
            f"{folder} already has {examples(existing)}; name another folder, or give --overwrite",
        )

    def write(self, name: str, lines: Iterable[str]) -> None:
        with self.writing(name) as path, open(path, "w", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in lines)

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """Give a temporary path in the folder, which becomes the file if the block finishes."""
        file = self.path(name)
        twin = self._written.get(file.name.casefold())
        try:
            if twin and file.exists() and file.samefile(twin):
                raise InputError(f"this disk treats {file.name} as {twin.name}; rename one input")
            require(
                self._overwrite or not os.path.lexists(file),
                f"{file} has appeared since the start, and is kept",
            )
            with replacing(file) as partial:
                yield partial
        except OSError as error:
            raise InputError(f"cannot write {file}: {error.strerror}") from None
        self._written[file.name.casefold()] = file

    def path(self, name: str) -> Path:
        escaped = name.replace("%", "%25").replace("/", "%2F").replace("\0", "%00")
        return self._folder / (escaped + self._suffix)
