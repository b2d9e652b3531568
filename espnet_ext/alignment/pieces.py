"""The pieces of an aligned recording in which the text and the speech agree."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from espnet_ext.alignment.results import EXTRA_SPEECH, Reading, ReadWord
from espnet_ext.text.normalize import one_line

_PAUSE_SECONDS, _MARGIN_SECONDS = 0.2, 0.2
_USUAL_SECONDS, _LONG_PAUSE_SECONDS = 8, 1.0  # a piece gets no longer than this by joining phrases
_MOST_MISREAD_SHARE = 0.2  # a weak model doubts some right words


class Piece(NamedTuple):
    start: float
    end: float
    text: str


@dataclass
class _Phrase:
    """Speech between two pauses. It `follows` the phrase before if no text lies between them."""

    start: float
    end: float
    follows: bool
    words: list[ReadWord] = field(default_factory=list)

    @property
    def is_sound(self) -> bool:
        statuses = [word.status for word in self.words]
        is_complete = set(statuses) <= {"correct", "misread"}
        return is_complete and statuses.count("misread") <= _MOST_MISREAD_SHARE * len(statuses)


def pieces_of(reading: Reading, max_seconds: float) -> Iterator[Piece]:
    """Each is one or more phrases, with a margin that reaches no other speech."""
    phrases = _phrases(reading.words)
    middles = [(one.end + other.start) / 2 for one, other in itertools.pairwise(phrases)]
    limits = [0.0, *middles, reading.seconds]
    for group in _groups(phrases, min(_USUAL_SECONDS, max_seconds - 2 * _MARGIN_SECONDS)):
        start = max(phrases[group[0]].start - _MARGIN_SECONDS, limits[group[0]])
        end = min(phrases[group[-1]].end + _MARGIN_SECONDS, limits[group[-1] + 1])
        text = "".join(word.written for index in group for word in phrases[index].words)
        if 0 < end - start <= max_seconds:
            yield Piece(start, end, one_line(text))


def _phrases(words: list[ReadWord]) -> list[_Phrase]:
    """In order of time. Unspoken words between two pauses belong to neither phrase."""
    unspoken_before, waiting = {}, list[ReadWord]()
    for word in words:
        if not word.span:
            waiting.append(word)
        elif word.status not in EXTRA_SPEECH:
            unspoken_before[id(word)], waiting = waiting, []
    phrases: list[_Phrase] = []
    for span, word in sorted(((x.span, x) for x in words if x.span), key=lambda x: x[0].start):
        unspoken = unspoken_before.get(id(word), [])
        if not phrases or span.start - phrases[-1].end >= _PAUSE_SECONDS:
            phrases.append(_Phrase(span.start, span.end, not unspoken, [word]))
        else:
            phrases[-1].end = span.end
            phrases[-1].words += [*unspoken, word]
    return phrases


def _groups(phrases: list[_Phrase], most_seconds: float) -> list[list[int]]:
    groups: list[list[int]] = []
    for index, phrase in enumerate(phrases):
        if not phrase.is_sound:
            continue
        goes_on = (
            bool(groups)
            and groups[-1][-1] == index - 1
            and phrase.follows
            and phrase.start - phrases[index - 1].end < _LONG_PAUSE_SECONDS
            and phrase.end - phrases[groups[-1][0]].start <= most_seconds
        )
        if goes_on:
            groups[-1].append(index)
        else:
            groups.append([index])
    return groups
