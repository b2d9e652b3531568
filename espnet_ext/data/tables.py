"""Kaldi's `id value` tables."""

import unicodedata
from collections.abc import Mapping
from pathlib import Path

from espnet_ext.errors import InputError, examples
from espnet_ext.files import read_lines, write_lines
from espnet_ext.text.normalize import split_words


def read_table(path: Path) -> dict[str, str]:
    """A line with only an id has an empty value."""
    table, repeats = {}, []
    for number, line in read_lines(path):
        key, *value = line.split(maxsplit=1)
        key = unicodedata.normalize("NFC", key)
        if key in table:
            repeats.append(f"{key} (line {number})")
        table[key] = "".join(value)
    if repeats:
        raise InputError(f"{path}: an id may occur only once: {examples(repeats)}")
    return table


def read_transcripts(path: Path) -> dict[str, list[str]]:
    return {key: split_words(text) for key, text in read_table(path).items()}


def write_table(path: Path, table: Mapping[str, object]) -> None:
    write_lines(path, (f"{key} {table[key]}".rstrip() for key in sorted(table)))


def sample_keys(table: Mapping[str, object], most: int) -> list[str]:
    """At most `most` ids, evenly spread, and so over all speakers."""
    return list(table)[:: -(-len(table) // most)]
