"""Pronunciations from a lexicon file, with spelling for the words that it lacks."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

from espnet_ext.errors import InputError, examples
from espnet_ext.files import read_lines, read_text, write_lines
from espnet_ext.progress import note
from espnet_ext.text.normalize import split_words
from espnet_ext.text.spelling import JOINER, TAG

Pronunciation = tuple[str, ...]
_VARIANT_MARK = re.compile(r"(?<=.)\(\d+\)$")  # CMUdict's WORD(2)
_FRACTION = re.compile(r"\d*[.,]\d+([eE][-+]?\d+)?|\d+[eE]-\d+")  # a spreadsheet may use commas
_MAX_MISSING_SHARE = 0.9


class Lexicon:
    """An empty lexicon spells every word.

    Args:
        sounded_marks: the marks that are letters here. Spelling skips other punctuation.
    """

    def __init__(
        self,
        entries: Mapping[str, list[Pronunciation]] | None = None,
        spelling_only: bool = False,
        sounded_marks: Iterable[str] = (),
    ) -> None:
        self.entries = entries or {}
        self.spelling_only = spelling_only or not entries
        self._sounded_marks = frozenset(sounded_marks)

    @classmethod
    def read(cls, path: Path) -> Lexicon:
        """Read `word phone...` lines: Kaldi's lexicon.txt or lexiconp.txt, MFA's, or CMUdict.

        Probabilities are dropped: a word's variants count as equally likely.
        """
        rows = []
        for number, line in read_lines(path):
            if line.startswith(";;;"):
                continue
            word, *fields = split_words(line.partition(" # ")[0])
            rows.append((number, _VARIANT_MARK.sub("", word), fields))
        if not rows:
            raise InputError(f"{path} has no words")
        # Some phone sets have digits, so a whole number is a probability only among fractions,
        # or where every line has one.
        is_weighted = all(fields[:1] == ["1"] for _, _, fields in rows) or any(
            _FRACTION.fullmatch(field) for _, _, fields in rows for field in fields[:1]
        )
        entries = defaultdict(list)
        for number, word, fields in rows:
            phones = _without_probabilities(fields) if is_weighted else fields
            if not phones:
                raise InputError(f"{path}:{number}: expected `word phone...`, but {word} has none")
            entries[word].append(tuple(phones))
        return cls({word: list(dict.fromkeys(known)) for word, known in entries.items()})

    @classmethod
    def read_written(cls, path: Path) -> Lexicon:
        """Read what `write` wrote, ten times as fast as `read`."""
        return cls(_WrittenEntries(read_text(path)))

    def write(self, path: Path) -> None:
        pairs = sorted((word, each) for word, known in self.entries.items() for each in known)
        write_lines(path, (f"{word} {' '.join(phones)}" for word, phones in pairs))

    def overridden_by(self, other: Lexicon) -> Lexicon:
        kept = {word: known for word, known in self.entries.items() if word not in other}
        return Lexicon({**kept, **other.entries}, self.spelling_only, self._sounded_marks)

    def sounding(self, marks: Iterable[str]) -> Lexicon:
        """The same, but spelling gives each of these punctuation marks a unit."""
        return Lexicon(self.entries, self.spelling_only, marks)

    def __contains__(self, word: object) -> bool:
        bare = str(word).removeprefix(JOINER)
        return bare in self.entries or bare.casefold() in self._any_case

    @cached_property
    def _any_case(self) -> dict[str, str]:
        return {word.casefold(): word for word in self.entries}

    def pronounce(self, word: str) -> list[Pronunciation]:
        word = word.removeprefix(JOINER)
        if word in self:
            return self.entries.get(word) or self.entries[self._any_case[word.casefold()]]
        if TAG.fullmatch(word):
            return [(word,)]
        letters = list(filter(self._is_sounded, self._in_lower_case(word))) or list(word)
        # Beside a real lexicon, the letter b must not pass for the phone b.
        return [tuple(letter if self.spelling_only else f"<{letter}>" for letter in letters)]

    def _in_lower_case(self, word: str) -> str:
        """Lower case, except for capitals that are letters of their own."""
        if not any(each.isupper() and each in self._sounded_marks for each in word):
            return word.lower()
        return "".join(each if each in self._sounded_marks else each.lower() for each in word)

    def _is_sounded(self, letter: str) -> bool:
        return letter in self._sounded_marks or unicodedata.category(letter)[0] != "P"

    def report_coverage(self, words: Iterable[str], name: object) -> None:
        """Say how many of the running `words` will be spelt, and stop if nearly all are."""
        counts = Counter(words)
        missing = [word for word, _ in counts.most_common() if word not in self]
        share = sum(counts[word] for word in missing) / max(counts.total(), 1)
        summary = f"{share:.1%} of the training words are not in {name}: {examples(missing)}"
        if share > _MAX_MISSING_SHARE:
            raise InputError(f"{summary}. Is it the lexicon of this language and script?")
        if missing:
            note(f"{summary}. They are spelt instead")


class _WrittenEntries(Mapping[str, list[Pronunciation]]):
    """A word's phones are split only when it is looked up, as most words never are."""

    def __init__(self, text: str) -> None:
        self._variants: dict[str, str] = {}  # a line for each
        for line in filter(None, text.replace("\t", " ").split("\n")):
            word, _, phones = line.partition(" ")
            earlier = self._variants.get(word)
            self._variants[word] = f"{earlier}\n{phones}" if earlier else phones

    def __getitem__(self, word: str) -> list[Pronunciation]:
        return [tuple(phones.split()) for phones in self._variants[word].split("\n")]

    def __iter__(self) -> Iterator[str]:
        return iter(self._variants)

    def __len__(self) -> int:
        return len(self._variants)


def _without_probabilities(fields: list[str]) -> list[str]:
    """Kaldi's lexiconp.txt has one number before the phones, and MFA's dictionaries have four."""
    is_number = [bool(_FRACTION.fullmatch(field)) or field in ("0", "1") for field in fields[:4]]
    return fields[4:] if is_number == [True] * 4 else fields[any(is_number[:1]) :]
