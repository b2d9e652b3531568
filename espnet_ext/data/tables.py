"""Kaldi's `id value` tables."""

import sqlite3
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path

from espnet_ext.errors import InputError, examples
from espnet_ext.files import read_lines, write_lines
from espnet_ext.text.normalize import split_words


def read_table(path: Path, repeats: dict[str, str] | None = None) -> dict[str, str]:
    """An id alone has an empty value. A repeated one is an error, or goes to `repeats`."""
    table, lines = {}, {}
    for number, line in read_lines(path):
        key, *value = line.split(maxsplit=1)
        key = unicodedata.normalize("NFC", key)
        if key in table:
            lines[key] = number
        table[key] = "".join(value)
    if repeats is not None:
        repeats |= {key: f"{path}:{n}: {key} occurs twice; keep one" for key, n in lines.items()}
    elif lines:
        listed = examples(f"{key} (line {number})" for key, number in lines.items())
        raise InputError(f"{path}: an id may occur only once: {listed}")
    return table


def read_transcripts(path: Path) -> dict[str, list[str]]:
    return {key: split_words(text) for key, text in read_table(path).items()}


def write_table(path: Path, table: Mapping[str, object]) -> None:
    write_lines(path, (f"{key} {table[key]}".rstrip() for key in sorted(table)))


def sample_keys(table: Mapping[str, object], most: int) -> list[str]:
    """At most `most` ids, evenly spread, and so over all speakers."""
    return list(table)[:: -(-len(table) // most)]


class TableOnDisk:
    """Sorts any number of rows by id in bounded memory. They can be read once."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")  # a temporary file
        self._database.execute("CREATE TABLE rows (id TEXT, value TEXT)")

    def __setitem__(self, key: str, value: str) -> None:
        self._database.execute("INSERT INTO rows VALUES (?, ?)", (key, value))

    def items(self) -> Iterator[tuple[str, str]]:
        yield from self._database.execute("SELECT id, value FROM rows ORDER BY id")
        self._database.close()

    def write(self, path: Path) -> None:
        write_lines(path, (f"{key} {value}".rstrip() for key, value in self.items()))
