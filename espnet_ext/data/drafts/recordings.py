"""Which utterances belong to one recording, and so to one file."""

import filecmp
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from espnet_ext.config import require
from espnet_ext.data.sound_files import open_audio
from espnet_ext.data.utterance import Utterance


@dataclass(frozen=True, eq=False)
class Recording:
    name: str
    utterances: list[Utterance]

    @property
    def path(self) -> Path:
        return Path(self.utterances[0].path)

    @property
    def is_whole(self) -> bool:
        return not any(map(_is_segment, self.utterances))

    def seconds(self) -> float:
        if cut := self.utterances[0].cut:
            return cut.recording.duration
        with open_audio(self.path) as sound:
            return sound.frames / sound.samplerate


def recordings_of(utterances: Sequence[Utterance]) -> list[Recording]:
    """A recording that is listed only as a whole takes the id of its utterance."""
    segmented = {x.recording or x.id for x in utterances if _is_segment(x)}
    by_name: dict[str, list[Utterance]] = {}
    for each in utterances:
        name = each.recording if each.recording and each.recording in segmented else each.id
        by_name.setdefault(name, []).append(each)
    for name, own in by_name.items():
        first, *others = dict.fromkeys(each.path for each in own)
        for other in others:
            require(
                _is_same_audio(Path(first), Path(other)),
                f"{first} and {other} are both the recording {name}; rename or separate them",
            )
    return [Recording(name, own) for name, own in by_name.items()]


def _is_segment(utterance: Utterance) -> bool:
    return bool(utterance.start) or utterance.end is not None


def _is_same_audio(one: Path, other: Path) -> bool:
    """By content, as two Kaldi directories may each decode the same recording."""
    return one.is_file() and other.is_file() and filecmp.cmp(one, other)
