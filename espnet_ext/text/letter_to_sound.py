"""A new word's pronunciation, by analogy with the words of a lexicon that are spelt like it."""

import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from espnet_ext.text.lexicon import Lexicon, Pronunciation

_SAMPLE_WORDS, _ROUNDS = 1000, 3
_MOST_PHONES_A_LETTER = 2
_UNSEEN_COUNT = 0.01
_EXAMPLES = 12  # of each run of letters
_USEFUL_CONTEXT = 4  # letters on each side


class LetterToSound:
    """Each letter gets the phones that it has in the words which share most letters around it."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._phones = {word.lower(): known[0] for word, known in lexicon.entries.items()}
        self._lines = "\n" + "\n".join(self._phones) + "\n"
        sample = list(self._phones)[:: len(self._phones) // _SAMPLE_WORDS + 1]
        self._counts = Counter(pair for word in sample for pair in self._in_proportion(word))
        for _ in range(_ROUNDS):
            self._counts = Counter(
                pair for word in sample for pair in zip(word, self._sounds(word), strict=False)
            )

    def __call__(self, word: str) -> Pronunciation:
        """A letter that no word of the lexicon has is silent."""
        line = f"\n{word.lower()}\n"
        votes: list[dict[Pronunciation, float]] = [defaultdict(float) for _ in line]
        for start, end in self._shared_runs(line):
            examples = list(self._sounds_of_run(line[start:end]))
            for sounds in examples:
                for place, phones in enumerate(sounds, start):
                    trust = _trust(place - start) * _trust(end - 1 - place)
                    votes[place][phones] += trust / len(examples)
        return tuple(phone for own in votes if own for phone in max(own, key=own.__getitem__))

    def _shared_runs(self, line: str) -> Iterator[tuple[int, int]]:
        """From each letter on, the longest run that the lexicon has too."""
        end = 0
        for start in range(len(line) - 1):
            end = max(end, start)
            while end < len(line) and line[start : end + 1] in self._lines:
                end += 1
            if line[start:end].strip():
                yield start, end

    def _sounds_of_run(self, run: str) -> Iterator[list[Pronunciation]]:
        """The phones of each of its letters, in some of the words that have it."""
        for found in itertools.islice(re.finditer(re.escape(run), self._lines), _EXAMPLES):
            before = self._lines.rfind("\n", 0, found.start() + 1)
            word = self._lines[before + 1 : self._lines.find("\n", before + 1)]
            if sounds := self._sounds(word):
                yield [(), *sounds, ()][found.start() - before : found.end() - before]

    def _in_proportion(self, word: str) -> Iterator[tuple[str, Pronunciation]]:
        phones = self._phones[word]
        for place, letter in enumerate(word):
            yield letter, (phones[int((place + 0.5) * len(phones) / len(word))],)

    def _sounds(self, word: str) -> list[Pronunciation]:
        """The likeliest phones of each letter of a known word. Empty if it has too many phones."""
        phones = self._phones[word]
        best: dict[int, tuple[float, list[Pronunciation]]] = {0: (0.0, [])}  # by the phones used
        for letter in word:
            before, best = best, {}
            for used, (score, sounds) in before.items():
                for end in range(used, min(used + _MOST_PHONES_A_LETTER, len(phones)) + 1):
                    own = phones[used:end]
                    total = score + self._log_count(letter, own)
                    if end not in best or total > best[end][0]:
                        best[end] = total, [*sounds, own]
        return best[len(phones)][1] if len(phones) in best else []

    def _log_count(self, letter: str, phones: Pronunciation) -> float:
        unseen = _UNSEEN_COUNT ** len(phones)
        return math.log(self._counts.get((letter, phones), 0) + unseen)


def _trust(context: int) -> float:
    """In a letter's sound, if so many letters on one side of it are the same."""
    return 3.0 ** min(context, _USEFUL_CONTEXT) if context else 0.2
