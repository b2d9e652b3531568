"""Reading word models in the ARPA format."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from espnet_ext.errors import InputError
from espnet_ext.files import read_lines
from espnet_ext.text.normalize import split_words

BEGIN, END = "<s>", "</s>"
RESERVED_WORDS = frozenset({BEGIN, END, "<eps>", "#0"})  # Kaldi's graphs have uses for them
Ngram = tuple[str, ...]


def checked_arpa(path: Path) -> Iterator[str]:
    """A user's ARPA file in plain form. Kaldi's reader aborts the process on what this refuses."""
    lines = read_lines(path)
    if not any(line == "\\data\\" for _, line in lines):
        raise InputError(f"{path} is not an ARPA file: it has no \\data\\ line")
    yield "\\data\\"
    missing: Counter[int] = Counter()
    order = 0
    for number, line in lines:
        if line == "\\end\\":
            if any(missing.values()) or not missing:
                raise InputError(f"{path}: the n-grams do not match the counts in the header")
            yield f"\n{line}"
            return
        if header := re.fullmatch(r"ngram\s+(\d+)\s*=\s*(\d+)", line):
            missing[int(header[1])] = int(header[2])
            yield f"ngram {header[1]}={header[2]}"
        elif line == f"\\{order + 1}-grams:":
            order += 1
            yield f"\n{line}"
        else:
            fields = split_words(line)
            numbers = fields[:1] + fields[order + 1 :]
            if not (0 < order < len(fields) <= order + 2 and all(map(_is_number, numbers))):
                raise InputError(f"{path}:{number}: not an ARPA {order}-gram line: '{line}'")
            if symbols := RESERVED_WORDS.intersection(fields) - {BEGIN, END}:
                raise InputError(f"{path}:{number}: {min(symbols)} is reserved in Kaldi's graphs")
            missing[order] -= 1
            yield "\t".join([fields[0], " ".join(fields[1 : order + 1]), *numbers[1:]])
    raise InputError(f"{path} is cut short: it has no \\end\\ line")


def _is_number(field: str) -> bool:
    return re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|-inf", field) is not None


def arpa_words(path: Path) -> list[str]:
    """The vocabulary of an ARPA file from `kneser_ney_arpa` or `checked_arpa`."""
    lines = (line for _, line in read_lines(path))
    words = []
    for line in lines:
        if line == "\\1-grams:":
            break
    for line in lines:
        if line.startswith("\\"):
            break
        words.append(line.split()[1])
    return [word for word in words if word not in (BEGIN, END)]


class BackoffLm:
    """Such an ARPA file, in memory. Logarithms are natural."""

    def __init__(self, path: Path) -> None:
        self._entries: dict[Ngram, tuple[float, float]] = {}
        for _, line in read_lines(path):
            if "\t" in line:
                score, words, backoff, *_ = *line.split("\t"), "0"
                logarithms = float(score) * math.log(10), float(backoff) * math.log(10)
                self._entries[tuple(words.split())] = logarithms
        self.words, self._order = arpa_words(path), max(map(len, self._entries))

    def log_probability(self, history: Ngram, word: str) -> float:
        if entry := self._entries.get((*history, word)):
            return entry[0]
        if not history:
            return -math.inf
        return self._entries.get(history, (0, 0))[1] + self.log_probability(history[1:], word)

    def after(self, history: Ngram, word: str) -> Ngram:
        return (*history, word)[max(len(history) + 2 - self._order, 0) :]
