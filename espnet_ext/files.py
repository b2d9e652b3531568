"""Reading users' text files, and writing files that a crash cannot tear."""

import gzip
import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from espnet_ext.errors import InputError


def raw_lines(path: Path) -> Iterator[str]:
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            for line in file:
                if "\0" in line:  # UTF-16 without a byte-order mark is valid UTF-8
                    raise UnicodeError
                yield line
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def read_text(path: Path) -> str:
    return "".join(raw_lines(path))


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Yield (line number, stripped line) for each non-blank line of a UTF-8 file, or its .gz."""
    for number, line in enumerate(raw_lines(path), 1):
        if stripped := line.strip():
            yield number, stripped


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary name that becomes `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial.{path.name}")
    try:
        yield partial
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def new_folder(path: Path) -> Iterator[None]:
    """Refuse a folder that holds anything, and leave nothing in it if the block fails."""
    if path.exists() and (path.is_file() or any(path.iterdir())):
        raise InputError(f"{path} is not an empty folder; name a new one")
    path.mkdir(parents=True, exist_ok=True)
    try:
        yield
    except BaseException:
        shutil.rmtree(path, ignore_errors=True)
        raise


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with replacing(path) as partial, open(partial, "w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None


def write_json(path: Path, value: object) -> None:
    write_lines(path, [json.dumps(value, indent=1, ensure_ascii=False)])


def file_digest(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_under(path: Path) -> list[Path]:
    """`path` itself, or the files below it. Hidden files are skipped, as they are temporary."""
    if not path.is_dir():
        return [path] if path.exists() else []
    folders = os.walk(path, followlinks=True)
    found = (Path(folder, name) for folder, _, names in folders for name in names)
    return sorted(file for file in found if not file.name.startswith(".") and file.exists())
