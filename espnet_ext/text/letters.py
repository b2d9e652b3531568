"""The letters that a CTC branch learns beside a decoder whose tokens are pieces of words."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Literal

from espnet_ext.text.tokens import BLANK, SPACE, UNKNOWN, Tokenizer

_FIRST_UNITS = BLANK, UNKNOWN, SPACE
SPACE_NUMBER = _FIRST_UNITS.index(SPACE)
_DIGIT = re.compile("[0-9]")
_CACHED = 1 << 18
# After so many tokens without a letter, each further one counts as an unknown letter. Otherwise
# CTC could not stop a decoder that repeats a punctuation mark.
_MAX_SILENT_TOKENS = 6
# The bytes of an unfinished character, what the text ends in, and the tokens since its last letter.
State = tuple[bytes, Literal["nothing", "letter", "space"], int]


def units_of(letters: str) -> str:
    """An accent or a tone mark is a unit of its own, so that all its letters teach it."""
    return unicodedata.normalize("NFD", letters)


def learn_letters(sentences: Iterable[str]) -> list[str]:
    found = {unit for text in sentences for unit in units_of(text)} - {" "}
    return [*_FIRST_UNITS, *sorted(found)]


class LetterSpeller:
    """Spells a tokenizer's tokens as numbers of `letters`, with one space between two words."""

    start: State = b"", "nothing", 0

    def __init__(self, tokenizer: Tokenizer, letters: list[str]) -> None:
        self.letters, self._tokenizer = letters, tokenizer
        self._numbers = {letter: number for number, letter in enumerate(letters)}
        self.advance = lru_cache(_CACHED)(self._advance)

    @cached_property
    def forbidden_tokens(self) -> list[int]:
        """Where the transcripts spell their numbers, so must the decoder: no token with a digit."""
        if any(letter.isdigit() for letter in self.letters):
            return []
        names = self._tokenizer.tokens
        return [token for token, name in enumerate(names) if _DIGIT.search(name)]

    def __call__(self, tokens: Sequence[int]) -> list[tuple[int, ...]]:
        """The letters that each token adds."""
        state, spelt = self.start, []
        for token in tokens:
            state, letters = self.advance(state, token)
            spelt.append(letters)
        return spelt

    def _advance(self, state: State, token: int) -> tuple[State, tuple[int, ...]]:
        unfinished, ending, silent = state
        unfinished, text = self._tokenizer.spell(unfinished, token)
        numbers = []
        for unit in units_of(text):
            if unit != " ":
                numbers += [SPACE_NUMBER] if ending == "space" else []
                numbers.append(self._numbers.get(unit, self._numbers[UNKNOWN]))
                ending = "letter"
            elif ending == "letter":
                ending = "space"
        if not numbers and silent == _MAX_SILENT_TOKENS:
            return (unfinished, ending, silent), (self._numbers[UNKNOWN],)
        return (unfinished, ending, 0 if numbers else silent + 1), tuple(numbers)
