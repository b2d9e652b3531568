"""What aligning a text gives."""

import itertools
from dataclasses import dataclass, field
from typing import Literal

from espnet_ext.data.time_marks import Span, word_of

Status = Literal["correct", "misread", "skipped", "not_reached", "repeated", "inserted"]
EXTRA_SPEECH = "repeated", "inserted"
_RUN_PAUSE_SECONDS = 0.7


@dataclass
class ReadWord:
    """A word of the passage, or extra speech. One that was not said has no times.

    Attributes:
        word: as the model's transcripts would have it. For inserted speech, what was heard.
        written: its part of the text, up to the next word. Extra speech has none.
        heard: what was said in place of a misread word.
        continues: in a script without spaces, it belongs to the same run as the word before.
    """

    word: str
    status: Status
    written: str = ""
    span: Span | None = None
    phones: list[Span] = field(default_factory=list)
    heard: str | None = None
    continues: bool = False


@dataclass(frozen=True)
class Reading:
    """The passage's words in its own order, with extra speech where it was said."""

    words: list[ReadWord]
    seconds: float  # of the audio

    def count(self, *statuses: str) -> int:
        return sum(word.status in statuses for word in self.words)

    @property
    def reading_seconds(self) -> float:
        """From the start of the first word of the passage that was read to the end of the last."""
        spans = [x.span for x in self.words if x.span and x.status not in EXTRA_SPEECH]
        return max(x.end for x in spans) - min(x.start for x in spans) if spans else 0.0

    @property
    def words_correct_per_minute(self) -> float:
        seconds = self.reading_seconds
        return 60 * self.count("correct") / seconds if seconds else 0.0


@dataclass(frozen=True)
class Alignment:
    """The transcript's words that were found, and their phones, in order of time.

    Attributes:
        unspoken: the runs of words that are not in the audio.
        untranscribed: the stretches of speech that are not in the transcript.
        misfits: those of `words` in whose place something else seems to be said.
    """

    words: list[Span]
    phones: list[Span]
    unspoken: list[list[str]]
    untranscribed: list[Span]
    misfits: list[Span]
    seconds: float

    @classmethod
    def of(cls, reading: Reading) -> Alignment:
        own = [word for word in reading.words if word.status not in EXTRA_SPEECH]
        runs = itertools.groupby(own, lambda word: word.span is None)
        return cls(
            words=_whole_words(own),
            phones=sorted((x for word in own for x in word.phones), key=_start),
            unspoken=[[word.word for word in run] for is_missing, run in runs if is_missing],
            untranscribed=[x.span for x in reading.words if x.span and x.status in EXTRA_SPEECH],
            misfits=[word.span for word in own if word.span and word.status == "misread"],
            seconds=reading.seconds,
        )


def _whole_words(words: list[ReadWord]) -> list[Span]:
    """The letters of a script without spaces are joined again, except across a pause."""
    runs: list[list[Span]] = []
    spoken = [(word.span, word.continues) for word in words if word.span]
    for span, continues in sorted(spoken, key=lambda pair: pair[0].start):
        if not (continues and runs and span.start - runs[-1][-1].end < _RUN_PAUSE_SECONDS):
            runs.append([])
        runs[-1].append(span)
    return [word_of("".join(x.label for x in run), run) for run in runs]


def _start(span: Span) -> float:
    return span.start
