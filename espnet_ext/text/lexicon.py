"""Pronunciations from a lexicon file, with spelling for the words that it lacks."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from espnet_ext.errors import InputError, examples
from espnet_ext.files import read_lines, write_lines
from espnet_ext.progress import note
from espnet_ext.text.normalize import split_words
from espnet_ext.text.spelling import JOINER, TAG

Pronunciation = tuple[str, ...]
_VARIANT_MARK = re.compile(r"(?<=.)\(\d+\)$")  # CMUdict's WORD(2)
_PROBABILITY = re.compile(r"1|\d\.\d+(e-\d+)?")
_MAX_MISSING_SHARE = 0.9


class Lexicon:
    """An empty lexicon spells every word."""

    def __init__(
        self, entries: dict[str, list[Pronunciation]] | None = None, spelling_only: bool = False
    ) -> None:
        self.entries = entries or {}
        self.spelling_only = spelling_only or not entries
        self._any_case = {word.casefold(): word for word in self.entries}

    @classmethod
    def read(cls, path: Path) -> "Lexicon":
        """Read `word phone...` lines: Kaldi's lexicon.txt or lexiconp.txt, or CMUdict.

        The probabilities of a lexiconp.txt are dropped: a word's variants count as equally likely.
        """
        rows = []
        for number, line in read_lines(path):
            if line.startswith(";;;"):
                continue
            word, *phones = split_words(line.partition(" # ")[0])
            if not phones:
                raise InputError(f"{path}:{number}: expected `word phone...`, got '{line}'")
            rows.append((_VARIANT_MARK.sub("", word), phones))
        if not rows:
            raise InputError(f"{path} has no words")
        skipped = int(all(len(rest) > 1 and _PROBABILITY.fullmatch(rest[0]) for _, rest in rows))
        entries = defaultdict(list)
        for word, phones in rows:
            entries[word].append(tuple(phones[skipped:]))
        return cls({word: list(dict.fromkeys(known)) for word, known in entries.items()})

    def write(self, path: Path) -> None:
        pairs = sorted((word, each) for word, known in self.entries.items() for each in known)
        write_lines(path, (f"{word} {' '.join(phones)}" for word, phones in pairs))

    def overridden_by(self, other: "Lexicon") -> "Lexicon":
        kept = {word: known for word, known in self.entries.items() if word not in other}
        return Lexicon(kept | other.entries, self.spelling_only)

    def __contains__(self, word: str) -> bool:
        return word.casefold() in self._any_case

    def pronounce(self, word: str) -> list[Pronunciation]:
        if word in self:
            return self.entries.get(word) or self.entries[self._any_case[word.casefold()]]
        if TAG.fullmatch(word):
            return [(word,)]
        letters = [
            c for c in word.lower() if c != JOINER and unicodedata.category(c)[0] != "P"
        ] or list(word)
        # Beside a real lexicon, the letter b must not pass for the phone b.
        return [tuple(letter if self.spelling_only else f"<{letter}>" for letter in letters)]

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
