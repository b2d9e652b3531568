"""Finding the audio that a list or an annotation file names."""

import os
import unicodedata
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from espnet_ext.config import require
from espnet_ext.data.audio import is_audio
from espnet_ext.files import files_under


class AudioFinder:
    """People name a file in any way: by a path on another computer, or without its extension."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._by_folder: dict[Path, dict[str, list[Path]]] = {}

    @cached_property
    def files(self) -> list[Path]:
        """All the files under the root, outside hidden folders such as .git."""
        depth = len(self.root.parts)
        return [
            file
            for file in files_under(self.root)
            if not any(name.startswith(".") for name in file.parts[depth:])
        ]

    def find(self, name: str, folder: Path) -> Path:
        """The file that a list in `folder` means. It does not exist if nothing fits."""
        name = name.replace("\\", "/")
        for base in (folder, folder / "clips", self.root):  # clips/ is Common Voice's
            if (base / name).is_file():
                return base / name
        *folders, _ = _folded(name).split("/")
        found = self.named(name)
        # Lists in train/ and test/ may use the same names for other speech.
        if folder != self.root and folder in self._folders_with_audio:
            found = [file for file in found if file.is_relative_to(folder)]
        if folders and len(found) > 1:
            found = [file for file in found if _folded(file.parent.name) == folders[-1]]
        elif folders and found and (folder / name).parent.is_dir():
            # The folder is there, so a file of that name in another one is other speech.
            found = [file for file in found if file.parent == (folder / name).parent]
        require(len(found) < 2, f"several files could be {name}; give its folder and extension")
        return found[0] if found else folder / name

    def named(self, name: str) -> list[Path]:
        """The audio in any folder whose name, with or without its extension, ends `name`."""
        return self._anywhere.get(_folded(name.replace("\\", "/").rpartition("/")[2]), [])

    def at(self, name: str, folder: Path) -> list[Path]:
        """The audio that is exactly where a link in `folder` says, if any is."""
        path = Path(os.path.normpath(folder / name.replace("\\", "/")))
        return [path] if path.is_file() else self._in_folder(path.parent, path.name)

    def beside(self, file: Path) -> list[Path]:
        """The audio that has the name of `file`: a.wav for a.srt, a.wav.srt or a.en.srt."""
        if (found := self._in_folder(file.parent, file.stem)) or is_audio(file):
            return found
        return self._in_folder(file.parent, Path(file.stem).stem)

    def _in_folder(self, folder: Path, name: str) -> list[Path]:
        if folder not in self._by_folder:
            self._by_folder[folder] = _by_name(filter(is_audio, sorted(folder.glob("*"))))
        return self._by_folder[folder].get(_folded(name), [])

    @cached_property
    def _audio(self) -> list[Path]:
        return list(filter(is_audio, self.files))

    @cached_property
    def _folders_with_audio(self) -> set[Path]:
        parents = {file.parent for file in self._audio}
        return parents.union(*(parent.parents for parent in parents))

    @cached_property
    def _anywhere(self) -> dict[str, list[Path]]:
        return _by_name(self._audio)


def _by_name(audio: Iterable[Path]) -> dict[str, list[Path]]:
    files: dict[str, list[Path]] = {}
    for file in audio:
        for name in (file.name, file.stem):
            files.setdefault(_folded(name), []).append(file)
    return files


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
