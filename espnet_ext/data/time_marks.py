"""Labelled time spans, and the CTM, SRT and Praat TextGrid formats for them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

_CUE_LETTERS, _CUE_SECONDS, _CUE_PAUSE = 42, 6.0, 0.7  # one line, as subtitlers keep it


class Span(NamedTuple):
    label: str
    start: float  # seconds
    end: float
    confidence: float  # from 0 to 1


def ctm_lines(utterance: str, spans: Sequence[Span]) -> Iterator[str]:
    for label, start, end, confidence in spans:
        yield f"{utterance} 1 {start:.2f} {end - start:.2f} {label} {confidence:.2f}"


def srt_lines(words: Sequence[Span]) -> Iterator[str]:
    cues: list[Span] = []
    for word in words:
        last = cues[-1] if cues else None
        fits = last and len(last.label + word.label) < _CUE_LETTERS
        if (
            last
            and fits
            and word.start - last.end < _CUE_PAUSE
            and word.end - last.start < _CUE_SECONDS
        ):
            cues[-1] = last._replace(label=f"{last.label} {word.label}", end=word.end)
        else:
            cues.append(word)
    for number, cue in enumerate(cues, 1):
        yield from (str(number), f"{_clock(cue.start)} --> {_clock(cue.end)}", cue.label, "")


def _clock(seconds: float) -> str:
    whole, milliseconds = divmod(round(1000 * seconds), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02},{milliseconds:03}"


def textgrid_lines(tiers: dict[str, Sequence[Span]], duration: float) -> Iterator[str]:
    """Each tier is followed by one that holds its confidences."""
    yield from ('File type = "ooTextFile"', 'Object class = "TextGrid"', "")
    yield from ("xmin = 0", f"xmax = {duration:.3f}", "tiers? <exists>")
    yield from (f"size = {2 * len(tiers)}", "item []:")
    for index, (name, spans) in enumerate(tiers.items()):
        confidences = [span._replace(label=f"{span.confidence:.2f}") for span in spans]
        yield from _tier(2 * index + 1, name, spans, duration)
        yield from _tier(2 * index + 2, f"{name} confidence", confidences, duration)


def _tier(number: int, name: str, spans: Sequence[Span], duration: float) -> Iterator[str]:
    intervals, reached = [], 0.0
    for label, start, end, _ in [*spans, Span("", duration, duration, 0)]:
        # Praat wants the intervals to tile the whole recording.
        intervals += [("", reached, start), (label, start, min(end, duration))]
        reached = min(end, duration)
    intervals = [each for each in intervals if each[2] - each[1] > 5e-4]
    yield f"    item [{number}]:"
    yield from ('        class = "IntervalTier"', f'        name = "{name}"', "        xmin = 0")
    yield from (f"        xmax = {duration:.3f}", f"        intervals: size = {len(intervals)}")
    for index, (label, start, end) in enumerate(intervals, 1):
        quoted = label.replace('"', '""')
        yield f"        intervals [{index}]:"
        yield from (f"            xmin = {start:.3f}", f"            xmax = {end:.3f}")
        yield f'            text = "{quoted}"'
