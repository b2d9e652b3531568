"""Words as letters in a word LM, so that a search can spell new ones (Bisani and Ney, 2005)."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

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


def joined(tokens: Iterable[str]) -> list[str]:
    return " ".join(tokens).replace(f" {JOINER}", "").replace(JOINER, "").split()


def _letters(word: str) -> list[str]:
    letters = [] if TAG.fullmatch(word) else _LETTER.findall(word)
    return [letters[0], *(JOINER + each for each in letters[1:])] if letters else [word]
