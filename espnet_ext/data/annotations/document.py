"""What every format of annotations is read into."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Stretch(NamedTuple):
    """Times are in seconds. `text` is empty where speech is marked but not transcribed."""

    start: float
    end: float
    text: str
    speaker: str | None = None  # where it changes within a tier


@dataclass
class Tier:
    """A row of annotations.

    Attributes:
        participant: the speaker, if the file names one.
        root: the name of the independent tier that this one hangs from.
        is_transcript: the format itself says so, so the user need not choose it.
        faults: annotations that could not become stretches.
    """

    name: str
    stretches: list[Stretch] = field(default_factory=list)
    participant: str | None = None
    root: str | None = None
    age: str | None = None
    gender: str | None = None
    is_transcript: bool = False
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def texts(self) -> list[str]:
        return [each.text for each in self.stretches if each.text]


@dataclass
class Document:
    """One file of annotations.

    Attributes:
        media: the recordings that it names, each with the time in it at which its clock starts.
        has_tiers: False for subtitles, to which --tiers does not apply.
        has_local_speakers: its participants are roles, which other files give to other people.
    """

    tiers: list[Tier]
    media: dict[str, float] = field(default_factory=dict)
    has_tiers: bool = True
    has_local_speakers: bool = False
