"""The one format of labels, whoever translated: `id score text` lines, each id's best first."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from espnet_ext.errors import InputError
from espnet_ext.files import read_lines, write_lines


class Label(NamedTuple):
    score: float  # the log-probability for each token; 0 for a human's
    text: str


NBest = dict[str, list[Label]]


def read_nbest(paths: Iterable[Path]) -> NBest:
    labels: NBest = {}
    for path in paths:
        for number, line in read_lines(path):
            try:
                key, score, *words = line.split()
                labels.setdefault(key, []).append(Label(float(score), " ".join(words)))
            except ValueError:
                raise InputError(f"{path}:{number}: expected `id score text`") from None
    return labels


def write_nbest(path: Path, labels: Mapping[str, list[Label]]) -> None:
    lines = (
        " ".join([key, f"{score:.5f}", *text.split()])
        for key in sorted(labels)
        for score, text in labels[key]
    )
    write_lines(path, lines)
