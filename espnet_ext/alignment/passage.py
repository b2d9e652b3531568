"""A text as the words that a model listens for."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import regex

from espnet_ext.alignment.pronouncer import Pronouncer
from espnet_ext.text.cleaner import BRACKETED, Cleaner
from espnet_ext.text.lexicon import Pronunciation
from espnet_ext.text.spelling import JOINER, in_pieces

_TOKEN = regex.compile(rf"(?:{BRACKETED.pattern}|\S)+")


class PassageWord(NamedTuple):
    """In a script without spaces, a word is a letter or an entry of the lexicon.

    Attributes:
        label: as the model's transcripts would have it.
        written: the text from here to the next word, with its punctuation and spaces.
        continues: it belongs to the same run of letters as the word before.
    """

    label: str
    written: str
    pronunciations: list[Pronunciation]
    continues: bool


def passage_of(text: str, cleaner: Cleaner, pronounce: Pronouncer) -> list[PassageWord]:
    found = [
        (piece, start)
        for token in _TOKEN.finditer(text)
        for piece, start in _pieces(token, cleaner, pronounce)
        if any(map(str.isalnum, piece)) or pronounce(piece)
    ]
    starts = [0, *(start for _, start in found[1:]), len(text)]
    return [
        PassageWord(piece.removeprefix(JOINER), text[a:b], pronounce(piece), piece[0] == JOINER)
        for (piece, _), (a, b) in zip(found, itertools.pairwise(starts), strict=False)
    ]


def _pieces(
    token: regex.Match[str], cleaner: Cleaner, pronounce: Pronouncer
) -> Iterator[tuple[str, int]]:
    """Each with its place in the text."""
    words = cleaner(token[0]).split()
    pieces = words if cleaner.word_boundaries else in_pieces(words, pronounce.lexicon)
    written, reached = token[0].lower(), 0
    for number, piece in enumerate(pieces):
        letters = piece.removeprefix(JOINER).lower()
        place = max(written.find(letters, reached), reached)
        reached = min(place + len(letters), len(token[0]))
        yield piece, token.start() + (place if number else 0)
