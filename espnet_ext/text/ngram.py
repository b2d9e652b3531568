"""Interpolated modified Kneser-Ney word models (Chen and Goodman, 1998), as ARPA files."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from espnet_ext.errors import InputError
from espnet_ext.files import read_lines
from espnet_ext.text.normalize import split_words

BEGIN, END = "<s>", "</s>"
RESERVED_WORDS = frozenset({BEGIN, END, "<eps>", "#0"})  # Kaldi's graphs have uses for them
Ngram = tuple[str, ...]
_SMALL_TEXT_DISCOUNTS = (0.5, 1.0, 1.5)  # for texts too small to estimate them from


def kneser_ney_arpa(
    sentences: Iterable[Sequence[str]], order: int, vocabulary: Iterable[str] = ()
) -> Iterator[str]:
    """The lines of an ARPA file. Words of `vocabulary` that the text lacks get the floor."""
    counts = _adjusted_counts(sentences, order)
    for word in set(vocabulary) - RESERVED_WORDS:
        counts[0].setdefault((word,), 0)
    probability: dict[Ngram, float] = {(): 1 / len(counts[0])}
    backoff: dict[Ngram, float] = {}
    for level in counts:
        discounts = (0.0, *_discounts(level))
        totals: dict[Ngram, float] = defaultdict(float)
        freed: dict[Ngram, float] = defaultdict(float)
        for ngram, count in level.items():
            totals[ngram[:-1]] += count
            freed[ngram[:-1]] += discounts[min(count, 3)]
        backoff |= {history: freed[history] / total for history, total in totals.items()}
        for ngram, count in level.items():
            own = (count - discounts[min(count, 3)]) / totals[ngram[:-1]]
            probability[ngram] = own + backoff[ngram[:-1]] * probability[ngram[1:]]
    counts[0][(BEGIN,)], probability[(BEGIN,)] = 0, 1e-99
    levels = [level for level in counts if level]

    yield "\\data\\"
    yield from (f"ngram {size}={len(level)}" for size, level in enumerate(levels, 1))
    for size, level in enumerate(levels, 1):
        yield f"\n\\{size}-grams:"
        for ngram in sorted(level):
            tail = f"\t{math.log10(backoff[ngram]):.6f}" if ngram in backoff else ""
            yield f"{math.log10(probability[ngram]):.6f}\t{' '.join(ngram)}{tail}"
    yield "\n\\end\\"


def _adjusted_counts(sentences: Iterable[Sequence[str]], order: int) -> list[Counter[Ngram]]:
    """Below the top order, an n-gram counts the different words that precede it."""
    counts: list[Counter[Ngram]] = [Counter() for _ in range(order)]
    for sentence in sentences:
        words = (BEGIN, *(word for word in sentence if word not in RESERVED_WORDS), END)
        for end in range(2, len(words) + 1):
            ngram = words[max(0, end - order) : end]
            counts[len(ngram) - 1][ngram] += 1
    for size in range(order - 1, 0, -1):
        counts[size - 1].update(ngram[1:] for ngram in counts[size])
    return counts


def _discounts(level: Counter[Ngram]) -> tuple[float, ...]:
    seen = Counter(level.values())
    if not all(seen[count] for count in (1, 2, 3, 4)):
        return _SMALL_TEXT_DISCOUNTS
    ratio = seen[1] / (seen[1] + 2 * seen[2])
    discounts = tuple(n - (n + 1) * ratio * seen[n + 1] / seen[n] for n in (1, 2, 3))
    return discounts if min(discounts) > 0 else _SMALL_TEXT_DISCOUNTS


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
    """The vocabulary of an ARPA file that this module wrote."""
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
    """An ARPA file that this module wrote, in memory. Logarithms are natural."""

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
