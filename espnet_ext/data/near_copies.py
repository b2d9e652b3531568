"""Telling whether a text repeats one of some sentences, or nearly so.

Letter case, spaces, punctuation and accents never matter. Two texts are near copies if they
- share a passage of 40 letters, or
- share 25 letters that are all of one of them, or all of both but for one word.
"""

import bisect
import itertools
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator

import regex

from espnet_ext.text.cleaner import BRACKETED
from espnet_ext.text.scripts import IDEOGRAPHS

_PASSAGE_LETTERS = 40
_SENTENCE_LETTERS = 25  # a shorter sentence turns up inside others by chance
_IGNORED = regex.compile(r"[\u0300-\u036f'’]")
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_IDEOGRAPH = regex.compile(f"[{IDEOGRAPHS}]")
_WHOLE, _PASSAGE = "=", "~"  # a key starts with its kind, so that it matches only its like


class SentenceIndex:
    """`text in index` if it is a near copy of one of `sentences`. With `exact`, a whole copy."""

    def __init__(self, sentences: Iterable[str], exact: bool = False) -> None:
        self._exact = exact
        self._owners: dict[str, list[int]] = defaultdict(list)  # of each key, by their position
        self._short_lengths: dict[str, set[int]] = defaultdict(set)  # by the first letters
        self._beginnings: set[str] = set()  # of anything that a sentence holds
        self._sentences = []
        for position, sentence in enumerate(sentences):
            words = _words_of(sentence)
            letters = "".join(words)
            self._sentences.append(letters)
            for key in set(self._keys(words)):
                self._owners[key].append(position)
            self._beginnings.update(_passages(letters, _SENTENCE_LETTERS))
            if _SENTENCE_LETTERS <= len(letters) < _PASSAGE_LETTERS:
                self._short_lengths[letters[:_SENTENCE_LETTERS]].add(len(letters))
        self._joined = " ".join(self._sentences)
        self._ends = list(itertools.accumulate(len(each) + 1 for each in self._sentences))

    def __contains__(self, text: str) -> bool:
        return any(self._shared_keys(text))

    def copied_by(self, texts: Iterable[str]) -> set[int]:
        """The positions of the sentences that any of `texts` is a copy of."""
        keys = {key for text in texts for key in self._shared_keys(text)}
        return {position for key in keys for position in self._owners[key]}

    def _keys(self, words: list[str]) -> Iterator[str]:
        """Strings that two texts share only if they are near copies."""
        letters = "".join(words)
        if letters:
            yield _WHOLE + letters
        if self._exact:
            return
        yield from (_PASSAGE + each for each in _passages(letters, _PASSAGE_LETTERS))
        if len(letters) < 3 * _PASSAGE_LETTERS:  # a longer one has a passage beside any word
            shortened = ("".join(words[:n] + words[n + 1 :]) for n in range(len(words) + 1))
            yield from (each for each in shortened if len(each) >= _SENTENCE_LETTERS)

    def _shared_keys(self, text: str) -> Iterator[str]:
        if not self._owners:
            return
        words = _words_of(text)
        yield from (key for key in self._keys(words) if key in self._owners)
        if not self._exact:
            yield from self._short_sentences_within("".join(words))
            yield from self._sentences_around("".join(words))

    def _short_sentences_within(self, letters: str) -> Iterator[str]:
        for start, beginning in enumerate(_passages(letters, _SENTENCE_LETTERS)):
            for length in self._short_lengths.get(beginning, ()):
                if (key := _WHOLE + letters[start : start + length]) in self._owners:
                    yield key

    def _sentences_around(self, letters: str) -> Iterator[str]:
        if len(letters) < _PASSAGE_LETTERS and letters[:_SENTENCE_LETTERS] in self._beginnings:
            place = -1
            while (place := self._joined.find(letters, place + 1)) >= 0:
                yield _WHOLE + self._sentences[bisect.bisect(self._ends, place)]


def _words_of(text: str) -> list[str]:
    """A Chinese character says as much as three letters, so it counts as three."""
    spoken = BRACKETED.sub(" ", text)
    if not _WORD.search(spoken):  # a phonetic transcript is all in brackets
        spoken = text
    plain = _IGNORED.sub("", unicodedata.normalize("NFKD", spoken.casefold()))
    return _WORD.findall(_IDEOGRAPH.sub(r" \g<0>\g<0>\g<0> ", plain))


def _passages(letters: str, length: int) -> Iterator[str]:
    return (letters[start : start + length] for start in range(len(letters) - length + 1))
