"""The word LM of a corpus: estimated from its training text, or the user's own."""

import itertools
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from espnet_ext.config import require
from espnet_ext.data.leaks import HeldOut, LeakLog
from espnet_ext.data.tables import read_table, read_transcripts
from espnet_ext.errors import InputError
from espnet_ext.files import read_lines, write_lines
from espnet_ext.progress import note
from espnet_ext.text.cleaner import Cleaner
from espnet_ext.text.kneser_ney import kneser_ney_arpa
from espnet_ext.text.lexicon import Lexicon
from espnet_ext.text.ngram import arpa_words, checked_arpa
from espnet_ext.text.spelling import JOINER, in_pieces, with_spelt_copies

_MIN_COVERAGE = 0.1
_MAX_ORDER = 6
_MAX_PROSE_TOKENS = 25_000_000  # so that counting them takes well under 4 GB
_LARGEST_ALPHABET = 500
# Of a general dictionary's words beyond the training text, far fewer are in the held-out sets.
_SUSPECT_SHARE = 0.1


@dataclass(frozen=True)
class WordLmConfig:
    """`lm.yaml`.

    Attributes:
        spell_rare_words: words of up to so many uses also teach the LM to spell new ones.
        trust_lexicon: take all its words, even if it seems to be made from the test transcripts.
        max_words, max_ngrams: the rarest are pruned, but no word of the transcripts.
    """

    order: int = 3
    spell_rare_words: int = 0
    trust_lexicon: bool = False
    max_words: int = 100_000
    max_ngrams: int = 500_000

    def __post_init__(self) -> None:
        require(1 <= self.order <= _MAX_ORDER, f"order must be from 1 to {_MAX_ORDER}")
        require(
            min(self.max_words, self.max_ngrams) > 0, "max_words and max_ngrams must be above 0"
        )
        require(self.spell_rare_words >= 0, "spell_rare_words cannot be negative")


class LmText:
    """The sentences of one corpus's LM. Any from outside take its form, and pass the leak filter.

    Args:
        transcripts: the Kaldi text that the corpus trains on.
        split: the corpus's folder from `split_corpus`.
    """

    def __init__(self, transcripts: Path, split: Path, log: LeakLog) -> None:
        self._cleaner, self._held_out, self._log = Cleaner.read(split), HeldOut(split), log
        self._corpus = split.name
        self._sentences = list(read_transcripts(transcripts).values())
        self._transcribed = _vocabulary(self._sentences)

    def add_corpus(self, split: Path) -> None:
        texts = map(self._cleaner, read_table(split / "train/text").values())
        self._add(f"sentences of {split.name}", texts)

    def add_prose(self, file: Path) -> None:
        self._require_countable(file)
        unusable = 0

        def usable() -> Iterator[str]:
            nonlocal unusable
            for _, line in read_lines(file):
                if text := self._cleaner.as_transcript(line):
                    yield text
                else:
                    unusable += 1

        used = self._add(f"lines of {file.name}", usable())
        summary = f"{unusable} have digits or no word"
        require(used > 0, f"no line of {file} can be used: {summary}, and any others are held out")
        note(f"{used} lines of {file.name} are used; {summary}")

    def write_lm(self, lexicon: Lexicon, config: WordLmConfig, for_lfmmi: bool, arpa: Path) -> None:
        """The vocabulary is the words of the sentences and of the lexicon."""
        sentences: Iterable[Sequence[str]] = self._sentences
        order, held_out = config.order, [text.split() for text in self._held_out.texts]
        if for_lfmmi and not self._cleaner.word_boundaries:
            sentences = [_shared(in_pieces(words, lexicon)) for words in self._sentences]
            held_out = [in_pieces(words, lexicon) for words in held_out]
            spoken = _vocabulary(sentences)
            if len(spoken) < _LARGEST_ALPHABET:  # a letter tells less than a word or a syllable
                order = min(2 * order, _MAX_ORDER)
        else:
            spoken = _vocabulary(sentences)
            if config.spell_rare_words and lexicon.entries:
                note("no new word will be spelt, as the units are the lexicon's phones")
            elif config.spell_rare_words:
                sentences = with_spelt_copies(self._sentences, config.spell_rare_words)
        unspoken = _unspoken(lexicon, spoken)
        if unspoken and not config.trust_lexicon:
            unspoken = self._without_test_vocabulary(unspoken, _vocabulary(held_out))
        elif unspoken:
            self._log.not_checked(f"words of the lexicon, for the LM of {self._corpus}")
        required = [*unspoken, *self._transcribed]
        if for_lfmmi and not self._cleaner.word_boundaries:
            required = [JOINER + word for word in unspoken]
        limits = config.max_words, config.max_ngrams
        write_lines(arpa, kneser_ney_arpa(sentences, order, required, *limits))

    def _require_countable(self, file: Path) -> None:
        has_words = self._cleaner.word_boundaries
        sizes = (len(line.split() if has_words else line) for _, line in read_lines(file))
        require(
            all(total <= _MAX_PROSE_TOKENS for total in itertools.accumulate(sizes)),
            f"{file} has over {_MAX_PROSE_TOKENS:,} {'words' if has_words else 'letters'}; "
            "give a part of it, or a finished LM with --arpa",
        )

    def _add(self, what: str, texts: Iterable[str]) -> int:
        route, before = f"{what} for the LM of {self._corpus}", len(self._sentences)
        kept = self._log.filtered(route, texts, self._held_out.sentences.__contains__, str)
        self._sentences += (_shared(text.split()) for text in kept)
        return len(self._sentences) - before

    def _without_test_vocabulary(self, unspoken: list[str], held_out: set[str]) -> list[str]:
        """A lexicon that was made from all of a corpus's transcripts gives its test words away."""
        tested = {word.casefold() for word in held_out}
        others = [word for word in unspoken if word.casefold() not in tested]
        found = len(unspoken) - len(others)
        route = f"words that only the lexicon brings to the LM of {self._corpus}"
        if found < _SUSPECT_SHARE * len(unspoken):
            self._log.add(route, found, len(unspoken), "kept, as the lexicon is a general one")
            return unspoken
        self._log.add(route, found, len(unspoken), "left out")
        note(
            f"{found} of the {len(unspoken)} {route} are dev or test words, and are left out. "
            "The lexicon seems to be made from those transcripts; if it is not, set trust_lexicon "
            "in lm.yaml"
        )
        return others


def _shared(words: Iterable[str]) -> list[str]:
    """Each word is in memory once, however often a large text has it."""
    return list(map(sys.intern, words))


def _vocabulary(sentences: Iterable[Sequence[str]]) -> set[str]:
    return {word.removeprefix(JOINER) for words in sentences for word in words}


def _unspoken(lexicon: Lexicon, spoken: set[str]) -> list[str]:
    """The lexicon's other words, in the letter case of the transcripts."""
    text = " ".join(word for word in spoken if word[0] not in "<[")
    recase = str.upper if text.isupper() else str.lower if text.islower() else str
    known = {word.casefold() for word in spoken}
    return [recase(word) for word in lexicon.entries if word.casefold() not in known]


def import_word_lm(arpa: Path, text: Path, output: Path, has_word_boundaries: bool) -> None:
    write_lines(output, checked_arpa(arpa))
    vocabulary = set(arpa_words(output))
    words = [word for sentence in read_transcripts(text).values() for word in sentence]
    if not has_word_boundaries:
        words = [piece.removeprefix(JOINER) for piece in in_pieces(words, vocabulary)]
    coverage = sum(word in vocabulary for word in words) / len(words)
    if coverage < _MIN_COVERAGE:
        raise InputError(
            f"{arpa} knows only {coverage:.1%} of the words in {text}. "
            "Are the language and the letter case the same?"
        )
