"""Words as letters in a word LM, so that a search can spell new ones (Bisani and Ney, 2005)."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence

from espnet_ext.text.scripts import pieces_of

JOINER = "\u2060"  # marks a letter that continues the word before it
_LETTER = re.compile(r"[\W_]*[^\W_][\W_]*")  # with its punctuation, which has no sound
TAG = re.compile(r"<.+>|\[.+\]")  # <unk>, [noise]


def with_spelt_copies(sentences: Sequence[Sequence[str]], most: int) -> Iterator[Sequence[str]]:
    """Each sentence, and again with its words of up to `most` uses spelt, if it has any.

    Rare words stand where unseen ones will, and are spelt as those are.
    """
    counts = Counter(word for words in sentences for word in words)
    for words in sentences:
        yield words
        spelt = [x for word in words for x in (_letters(word) if counts[word] <= most else [word])]
        if len(spelt) > len(words):
            yield spelt


def in_pieces(words: Iterable[str], entries: Container[str]) -> list[str]:
    """For a script without spaces, whose "words" are whole sentences. `joined` undoes it."""
    pieces = []
    for word in words:
        first, *rest = [word] if TAG.fullmatch(word) else pieces_of(word, entries)
        pieces += [first, *(JOINER + each for each in rest)]
    return pieces


def joined(tokens: Iterable[str]) -> list[str]:
    return " ".join(tokens).replace(f" {JOINER}", "").replace(JOINER, "").split()


def _letters(word: str) -> list[str]:
    letters = [] if TAG.fullmatch(word) else _LETTER.findall(word)
    return [letters[0], *(JOINER + each for each in letters[1:])] if letters else [word]
