"""What was heard in a recording, on the recording's own timeline."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from espnet_ext.data.time_marks import Span, fitted
from espnet_ext.data.utterance import Utterance
from espnet_ext.text.normalize import one_line


class Segment(NamedTuple):
    """What was heard in one of the input's utterances."""

    id: str
    speaker: str | None
    end: float
    words: list[Span]
    phones: list[Span]

    @classmethod
    def of(
        cls,
        utterance: Utterance,
        seconds: float,
        words: Sequence[Span],
        phones: Sequence[Span] = (),
    ) -> Self:
        """`words` and `phones` are timed from the start of `utterance`, which lasts `seconds`."""
        offset = utterance.start

        def placed(spans: Sequence[Span]) -> list[Span]:
            moved = [
                span.moved(offset)._replace(label=text)
                for span in spans
                if (text := one_line(span.label))  # XML cannot hold control characters
            ]
            return fitted(moved, offset, offset + seconds)

        # Kaldi's way to name no speaker is to give each utterance its own.
        speaker = "" if utterance.speaker == utterance.id else one_line(utterance.speaker or "")
        return cls(utterance.id, speaker or None, offset + seconds, placed(words), placed(phones))


class Draft(NamedTuple):
    segments: list[Segment]  # in any order, and they may overlap
    seconds: float

    @property
    def has_several_speakers(self) -> bool:
        return len({segment.speaker for segment in self.segments}) > 1
