"""Recordings with annotation files, whose stretches become segments."""

import math
from collections import defaultdict
from collections.abc import Container, Sequence
from pathlib import Path
from typing import NamedTuple

from espnet_ext.config import require
from espnet_ext.data.annotations.document import Document, Tier
from espnet_ext.data.annotations.formats import rank_of, read_document
from espnet_ext.data.annotations.tiers import TierChoice
from espnet_ext.data.audio import AUDIO_SUFFIXES
from espnet_ext.data.audio_finder import AudioFinder
from espnet_ext.data.folder_names import part_and_speaker
from espnet_ext.data.utterance import Fault, Source, Utterance, as_id
from espnet_ext.errors import InputError, examples, unknown_name


class _Annotated(NamedTuple):
    """`offset` is the time in `audio` at which the document's clock starts."""

    file: Path
    document: Document
    audio: Path
    offset: float


class AnnotatedRecordings:
    """Reads annotation files under `finder.root` into `source`, whose utterances have no ids yet.

    Attributes:
        covered: the audio and video files that are accounted for.
        passed_over: annotation files of a recording that has another transcript.
    """

    def __init__(self, finder: AudioFinder, tiers: str) -> None:
        self.source = Source()
        self.covered: set[Path] = set()
        self.passed_over: list[Path] = []
        self._finder, self._choice = finder, TierChoice(tiers)
        self._undecided: list[Path] = []

    def read(self, files: Sequence[Path], transcribed: Container[Path] = ()) -> None:
        """`transcribed` are the recordings whose transcript is in another kind of file."""
        by_audio: dict[Path, list[_Annotated]] = defaultdict(list)
        for file in sorted(files, key=rank_of):
            try:
                document = read_document(file)
                audio, offset, copies = self._recording_of(file, document)
            except InputError as error:
                self._fault(file, str(error))
                self.covered.update(self._finder.beside(file))
                continue
            if audio in transcribed:
                self.passed_over.append(file)
            else:
                by_audio[audio].append(_Annotated(file, document, audio, offset))
                self.covered.update(copies)
        for audio, (first, *others) in sorted(by_audio.items()):
            if others and rank_of(others[0].file) == rank_of(first.file):
                self._fault(audio, f"{first.file} and {others[0].file} annotate {audio}; keep one")
            else:
                self.passed_over += [each.file for each in others]
                self._add(first)
        self._report_tiers()

    def _recording_of(self, file: Path, document: Document) -> tuple[Path, float, list[Path]]:
        """The file to read, its offset, and all the files that hold this recording.

        Links go stale when files are renamed, so a recording beside `file` with its name also
        counts, and comes before one that is only found by its name in another folder.
        """
        beside = self._finder.beside(file)
        linked: dict[Path, float] = {}
        for name, offset in document.media.items():
            linked |= dict.fromkeys(self._finder.at(name, file.parent), offset)
        known = {each.name for each in linked}
        for name, offset in document.media.items():
            if not beside and Path(name).name not in known:
                linked |= dict.fromkeys(self._elsewhere(name, file, bool(linked)), offset)
        found = list(linked) or beside or self._elsewhere(file.stem, file)
        names = examples(dict.fromkeys(Path(name).name for name in document.media))
        require(bool(found), f"{file}: its recording {names or file.stem} is missing")
        audio = min(found, key=_preference)
        kind = audio.suffix.lower()
        if rivals := sorted(
            {str(x) for x in (*found, *beside) if x != audio and x.suffix.lower() == kind}
        ):
            self.source.notes.append(f"{file} is read with {audio}, not with {examples(rivals)}")
        offsets = {Path(name).suffix.lower(): offset for name, offset in document.media.items()}
        offset = linked.get(audio, offsets.get(kind, 0.0))
        return audio, offset, [*found, *self._finder.beside(audio)]

    def _elsewhere(self, name: str, file: Path, is_optional: bool = False) -> list[Path]:
        found = self._finder.named(name)
        if len({each.parent for each in found}) < 2:
            return found
        require(is_optional, f"{file}: several files could be {name}; put it beside its own")
        return []

    def _add(self, annotated: _Annotated) -> None:
        file, document, audio, _ = annotated
        chosen = self._choice.of(document)
        self._choice.record(document, chosen or [])
        if chosen is None:
            self._undecided.append(file)
        elif not any(tier.stretches or tier.faults or tier.notes for tier in document.tiers):
            self.source.notes.append(f"{file} has no annotations, so its speech is untranscribed")
            self.covered.discard(audio)
        elif not any(tier.stretches or tier.faults or tier.notes for tier in chosen):
            names = examples((tier.name for tier in document.tiers if tier.stretches), 20)
            self._fault(audio, f"{file} has nothing in the tiers of --tiers, but in: {names}")
        else:
            for tier in chosen:
                self._add_tier(annotated, tier, is_alone=len(chosen) == 1)

    def _add_tier(self, annotated: _Annotated, tier: Tier, is_alone: bool) -> None:
        file, document, audio, offset = annotated
        part, folder = part_and_speaker(audio, self._finder.root)
        if tier.participant:
            speaker: str | None = tier.participant
        elif document.has_local_speakers:
            speaker = f"{folder or audio.stem}-{tier.root}"
        elif not document.has_tiers or (folder and is_alone):
            speaker = folder
        else:
            speaker = tier.root or tier.name
        place = f"{file}, tier '{tier.name}'" if document.has_tiers else str(file)
        self.source.notes += [f"{place}: {note}" for note in tier.notes]
        for fault in tier.faults:
            self._fault(audio, f"{place}: {fault}")
        for start, end, text, voice in tier.stretches:
            if not 0 <= start + offset < end + offset < math.inf:
                self._fault(audio, f"{place}: '{text}' ends at {end} s, and starts at {start} s")
                continue
            utterance = Utterance("", str(audio), start + offset, end + offset, part=part)
            utterance.text = " ".join(text.split()) or None
            utterance.speaker = as_id(voice or speaker or "") or None
            utterance.age, utterance.gender = tier.age, tier.gender
            self.source.utterances.append(utterance)

    def _report_tiers(self) -> None:
        names = list(self._choice.summaries)
        self.source.tiers = list(self._choice.summaries.values())
        if self._undecided:
            message = (
                f"there are several tiers in {examples(map(str, self._undecided), 2)}. Name those "
                f"that hold the transcripts with --tiers NAME,NAME: {examples(names, 30)}"
            )
            self.source.faults.append(Fault("train", message, True))
        used = [each.name for each in self.source.tiers if each.used]
        if len(used) > 1 and not self._choice.patterns:
            self.source.notes.append(f"these tiers are read; --tiers chooses: {examples(used, 30)}")
        for pattern in self._choice.unmatched() if names else ():
            # Not always a fault, as one --tiers serves all the sources of a recipe.
            message = unknown_name("tier", pattern, names)
            if used:
                self.source.notes.append(message)
            else:
                self.source.faults.append(Fault("train", message, True))

    def _fault(self, file: Path, message: str) -> None:
        self.source.faults.append(Fault(part_and_speaker(file, self._finder.root)[0], message))


def _preference(file: Path) -> int:
    suffix = file.suffix.lower()
    return AUDIO_SUFFIXES.index(suffix) if suffix in AUDIO_SUFFIXES else len(AUDIO_SUFFIXES)
