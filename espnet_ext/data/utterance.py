"""What every kind of data source is read into. It is light, and needs no slow import."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from espnet_ext.data.annotations.tiers import TierSummary
from espnet_ext.data.audio import audio_blocks, read_audio
from espnet_ext.data.file_names import printable
from espnet_ext.data.sound_files import open_audio
from espnet_ext.errors import InputError, examples
from espnet_ext.progress import warn
from espnet_ext.text.normalize import split_words

_PART_ALIASES = {"training": "train", "unlabeled": "unlabelled"} | dict.fromkeys(
    ("development", "val", "valid", "validation"), "dev"
)

MAX_TRAINING_SECONDS = 120.0  # a numerator's memory grows with the square of the length


@dataclass(slots=True)
class Utterance:
    """`text` is None without a transcript, and `end` is None at the end of the file."""

    id: str
    path: str
    start: float = 0.0
    end: float | None = None
    text: str | None = None
    speaker: str | None = None
    age: Any = None
    gender: str | None = None
    part: str = "train"
    recording: str | None = None  # its id, where that is not the utterance's
    cut: Any = None  # Lhotse's, only where the sound is not simply that of the file
    written: str | None = None  # `text` before its case and punctuation were taken out

    def read(self, rate: int) -> np.ndarray:
        """(N,) mono samples."""
        if self.cut is None:
            return read_audio(Path(self.path), rate, self.start, self.end)
        from espnet_ext.data.manifests import cut_audio

        return cut_audio(self.cut, rate)

    def seconds(self) -> float:
        """By the file's header."""
        if self.cut is not None:
            return self.cut.duration
        with open_audio(Path(self.path)) as sound:
            return self.seconds_in(sound.frames / sound.samplerate)

    def seconds_in(self, whole: float) -> float:
        """Its length, if its file lasts `whole` seconds."""
        if self.cut is not None:
            return self.cut.duration
        return (whole if self.end is None else min(self.end, whole)) - self.start

    def blocks(self, rate: int) -> Iterator[np.ndarray]:
        """The same in pieces. Only Lhotse can read a cut, and does so at once."""
        if self.cut is None:
            yield from audio_blocks(Path(self.path), rate, self.start, self.end)
        else:
            yield self.read(rate)


class Fault(NamedTuple):
    """A `fatal` fault makes the whole source ambiguous. Any other loses one utterance."""

    part: str
    message: str
    fatal: bool = False


@dataclass
class Source:
    """`notes` say what was passed over or assumed, where that may not be what the user meant."""

    utterances: list[Utterance] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    tiers: list[TierSummary] = field(default_factory=list)

    @classmethod
    def joined(cls, sources: Iterable[Source]) -> Source:
        whole = cls()
        for source in sources:
            whole.utterances += source.utterances
            whole.faults += source.faults
            whole.notes += source.notes
            whole.tiers += source.tiers
        return whole

    def show_notes(self) -> None:
        for message in self.notes:
            warn(printable(message))

    def parts(self) -> dict[str, list[Utterance]]:
        parts: dict[str, list[Utterance]] = {}
        for utterance in self.utterances:
            parts.setdefault(utterance.part, []).append(utterance)
        return parts

    def usable(self) -> Source:
        """Drop faulty training utterances. Dropping test ones would bias the score, so fail."""
        self.show_notes()
        if any(fault.fatal or is_test(fault.part) for fault in self.faults):
            counts = Counter(fault.part for fault in self.faults)
            summary = " and ".join(f"{n} utterances of {part}" for part, n in counts.items())
            raise InputError("\n".join([f"mend or remove {summary}:", *self._messages()]))
        for part in dict.fromkeys(fault.part for fault in self.faults):
            own = self._messages(part)
            print(*own, sep="\n")
            warn(f"{len(own)} utterances are left out of {part}: {examples(own, 2)}")
        return Source(self.utterances)

    def _messages(self, part: str | None = None) -> list[str]:
        return [printable(x.message) for x in self.faults if part in (None, x.part)]


def is_test(part: str) -> bool:
    return part.startswith("test")


def part_named(name: str) -> str | None:
    """train, dev, test* or unlabelled, for any of their usual names."""
    name = _PART_ALIASES.get(name.lower(), name.lower())
    if re.fullmatch(r"eval(uation)?([\d_.-][\w.-]*)?", name):
        return f"test_{name}"
    return name if re.fullmatch(r"train|dev|unlabelled|test[\w.-]*", name) else None


def as_id(name: str) -> str:
    """An id is the first field of a line, so it is UTF-8 text without spaces."""
    return "_".join(split_words(printable(name)))


def ids_of_files(files: Iterable[Path], folder: Path) -> dict[Path, str]:
    """A file's name without the extension. Where names repeat, its path in `folder` instead."""
    ids = {file: as_id(file.stem) for file in files}
    counts = Counter(ids.values())
    for file, name in ids.items():
        if counts[name] > 1:
            inside = file.relative_to(folder if file.is_relative_to(folder) else file.anchor)
            ids[file] = as_id(" ".join([*inside.parent.parts, file.stem]))
    return ids


def name_segments(utterances: Sequence[Utterance], recordings: Mapping[Path, str]) -> None:
    """Set each `recording`, and each missing id: that of the recording, and a segment's start.

    Where two people start at once, their ids end in their names.
    """
    unnamed = [each for each in utterances if not each.id]
    for each in utterances:
        each.recording = recordings[Path(each.path)]
    segments = [each for each in unnamed if each.start or each.end is not None]
    for each in unnamed:
        each.id = recordings[Path(each.path)]
    for each in segments:
        each.id += f"-{round(100 * each.start):07}"
    counts = Counter(each.id for each in segments)
    for each in segments:
        if counts[each.id] > 1 and each.speaker:
            each.id += f"-{each.speaker}"
