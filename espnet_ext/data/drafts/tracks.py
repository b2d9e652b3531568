"""A draft as the tiers of ELAN and Praat, in which nothing may overlap."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from espnet_ext.data.drafts.draft import Draft, Segment
from espnet_ext.data.drafts.phrases import phrases
from espnet_ext.data.time_marks import Span, joined

TRANSCRIPT_TIERS = "utterances", "words", "doubtful"
# Praat scripts address tiers by number, so new ones go at the end.
ALIGNMENT_TIERS = (
    *("words", "words confidence", "phones", "phones confidence"),
    *("utterances", "doubtful"),
)
_DOUBTFUL_BELOW = 0.5
_LONGEST_UTTERANCE_SECONDS = 20.0


@dataclass
class Track:
    """One set of tiers. A speaker whose segments overlap has several, numbered from 1."""

    speaker: str | None
    prefix: str
    number: int
    utterances: list[Span] = field(default_factory=list)
    words: list[Span] = field(default_factory=list)
    phones: list[Span] = field(default_factory=list)

    def tiers(self) -> dict[str, list[Span]]:
        """By kind."""
        return {
            "utterances": self.utterances,
            "words": self.words,
            "phones": self.phones,
            "doubtful": _confidences(x for x in self.words if x.confidence < _DOUBTFUL_BELOW),
            "words confidence": _confidences(self.words),
            "phones confidence": _confidences(self.phones),
        }

    def tier_name(self, kind: str) -> str:
        return f"{self.prefix}{kind} {self.number}" if self.number > 1 else self.prefix + kind

    def has_room_for(self, segment: Segment) -> bool:
        pairs = (self.words, segment.words), (self.phones, segment.phones)
        return all(old[-1].end <= new[0].start for old, new in pairs if old and new)

    def add(self, segment: Segment) -> None:
        self.utterances += map(joined, phrases(segment.words, _is_short))
        self.words += segment.words
        self.phones += segment.phones


def tracks_of(draft: Draft) -> list[Track]:
    by_speaker: dict[str | None, list[Track]] = {}
    names_speakers = draft.has_several_speakers
    for segment in sorted(draft.segments, key=lambda x: x.words[0].start if x.words else 0):
        own = by_speaker.setdefault(segment.speaker, [])
        track = next((each for each in own if each.has_room_for(segment)), None)
        if track is None:
            # The Montreal Forced Aligner names its tiers in this way.
            prefix = f"{segment.speaker} - " if names_speakers and segment.speaker else ""
            own.append(track := Track(segment.speaker, prefix, len(own) + 1))
        track.add(segment)
    speakers = sorted(by_speaker, key=lambda speaker: speaker or "")
    return [track for speaker in speakers for track in by_speaker[speaker]]


def _confidences(spans: Iterable[Span]) -> list[Span]:
    return [span._replace(label=f"{span.confidence:.2f}") for span in spans]


def _is_short(words: Sequence[Span]) -> bool:
    return words[-1].end - words[0].start <= _LONGEST_UTTERANCE_SECONDS
