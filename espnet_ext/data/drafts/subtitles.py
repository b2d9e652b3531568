"""Subtitles, as SRT and WebVTT."""

import bisect
import html
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from espnet_ext.data.drafts.draft import Draft
from espnet_ext.data.drafts.letters import divided_word, width
from espnet_ext.data.drafts.phrases import phrases
from espnet_ext.data.time_marks import Span, joined, milliseconds

# The limits that subtitlers commonly keep.
_LINE_WIDTH = 42
_SHORTEST_SECONDS, _LONGEST_SECONDS = 1.0, 7.0
_LETTERS_READ_PER_SECOND = 17

# SRT has no escapes, so an invisible word joiner breaks up what players would take for markup.
_INSIDE_SRT_MARKUP = re.compile(r"(?<=<)(?=\S)|(?<=\{)(?=\\|\w:)|(?<=\\)(?=[Nnh])|(?<=--)(?=>)")
_WORD_JOINER = "\u2060"


class _Cue(NamedTuple):
    start: float
    end: float
    lines: list[str]
    speaker: str | None


def srt_lines(draft: Draft) -> Iterator[str]:
    for number, cue in enumerate(_cues(draft), 1):
        yield from (str(number), _times(cue, ","))
        yield from (_INSIDE_SRT_MARKUP.sub(_WORD_JOINER, line) for line in cue.lines)
        yield ""


def vtt_lines(draft: Draft) -> Iterator[str]:
    yield from ("WEBVTT", "")
    names_speakers = draft.has_several_speakers
    for cue in _cues(draft):
        lines = [html.escape(line, quote=False) for line in cue.lines]
        if names_speakers and cue.speaker:
            lines[0] = f"<v {html.escape(cue.speaker, quote=False)}>{lines[0]}"
        yield from (_times(cue, "."), *lines, "")


def _cues(draft: Draft) -> Iterator[_Cue]:
    cues = []
    for segment in draft.segments:
        words = [piece for word in segment.words for piece in _within_a_line(word)]
        for phrase in phrases(words, _fits_a_cue):
            cues.append(_Cue(phrase[0].start, phrase[-1].end, _lines(phrase), segment.speaker))
    cues.sort(key=lambda cue: (cue.start, cue.end))
    starts = [cue.start for cue in cues]
    for cue in cues:
        # A brief cue stays up until it can be read, but not into the next one.
        following = bisect.bisect_left(starts, cue.end)
        next_start = starts[following] if following < len(starts) else draft.seconds
        reading_seconds = sum(map(width, cue.lines)) / _LETTERS_READ_PER_SECOND
        read_by = cue.start + max(_SHORTEST_SECONDS, reading_seconds)
        end = max(cue.end, min(read_by, next_start))
        yield cue._replace(end=min(end, cue.start + _LONGEST_SECONDS))


def _within_a_line(word: Span) -> list[Span]:
    if width(word.label) <= _LINE_WIDTH:
        return [word]
    middle = (word.start + word.end) / 2
    halves = divided_word(word, [(word.start, middle), (middle, word.end)])
    return [piece for half in halves for piece in _within_a_line(half)]


def _fits_a_cue(words: Sequence[Span]) -> bool:
    is_brief = words[-1].end - words[0].start <= _LONGEST_SECONDS
    return is_brief and max(map(width, _lines(words))) <= _LINE_WIDTH


def _lines(words: Sequence[Span]) -> list[str]:
    """One line if that is enough, or else the two that are most alike in width."""
    text = joined(words).label
    if width(text) <= _LINE_WIDTH:
        return [text]
    pairs = ([joined(words[:n]).label, joined(words[n:]).label] for n in range(1, len(words)))
    return min(pairs, key=lambda pair: max(map(width, pair)))


def _times(cue: _Cue, decimal_mark: str) -> str:
    return f"{_clock(cue.start)} --> {_clock(cue.end)}".replace(".", decimal_mark)


def _clock(seconds: float) -> str:
    whole, fraction = divmod(milliseconds(seconds), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}.{fraction:03}"
