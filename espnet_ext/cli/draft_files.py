"""Gathering the segments of each recording, and writing its file as soon as they are all in."""

import itertools
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from espnet_ext.cli.each_utterance import Inputs
from espnet_ext.cli.output_files import OutputFiles
from espnet_ext.data.drafts.draft import Draft, Segment
from espnet_ext.data.drafts.elan import write_eaf
from espnet_ext.data.drafts.recordings import Recording, recordings_of
from espnet_ext.data.drafts.subtitles import srt_lines, vtt_lines
from espnet_ext.data.drafts.textgrid import write_textgrid
from espnet_ext.data.drafts.tracks import TRANSCRIPT_TIERS
from espnet_ext.errors import examples
from espnet_ext.progress import warn

SUFFIXES = {"srt": ".srt", "vtt": ".vtt", "eaf": ".eaf", "textgrid": ".TextGrid"}
SUBTITLES = {"srt": srt_lines, "vtt": vtt_lines}


class Drafts:
    """Making one puts the inputs in order of recording, so that only one is held at a time."""

    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs
        self.recordings = recordings_of(inputs.utterances)
        inputs.utterances = [each for x in self.recordings for each in x.utterances]

    def gathered(self, segments: Iterable[Segment]) -> Iterator[tuple[Recording, Draft]]:
        """`segments` come in the order of the inputs, without those that failed."""
        recording_of = {each.id: x for x in self.recordings for each in x.utterances}
        for recording, group in itertools.groupby(segments, lambda x: recording_of[x.id]):
            own = list(group)
            found = {segment.id for segment in own}
            if missing := [each.id for each in recording.utterances if each.id not in found]:
                warn(f"{recording.name} is incomplete: it lacks {examples(missing)}")
            with self._inputs.going_on_after(recording.name):
                heard = max(segment.end for segment in own)
                seconds = heard if recording.is_whole else max(heard, recording.seconds())
                yield recording, Draft(own, seconds)


class DraftFiles:
    """Like `OutputFiles`, it refuses to replace a file when it is made."""

    def __init__(
        self,
        inputs: Inputs,
        folder: Path,
        form: str,
        overwrite: bool,
        textgrid_tiers: Sequence[str] = TRANSCRIPT_TIERS,
    ) -> None:
        self._inputs, self._form, self._textgrid_tiers = inputs, form, textgrid_tiers
        self._drafts = Drafts(inputs)
        recordings = self._drafts.recordings
        self._files = OutputFiles(folder, SUFFIXES[form], [x.name for x in recordings], overwrite)
        piped = [x.name for x in recordings if inputs.is_piped(x.path) and form == "eaf"]
        # Not plain .wav, which could be the very file that the command decodes.
        self._audio_files = OutputFiles(folder, ".decoded.wav", piped, overwrite)

    def write(self, segments: Iterable[Segment]) -> None:
        for recording, draft in self._drafts.gathered(segments):
            with self._inputs.going_on_after(recording.name):
                self._write(recording, draft)

    def _write(self, recording: Recording, draft: Draft) -> None:
        if self._form in SUBTITLES:
            self._files.write(recording.name, SUBTITLES[self._form](draft))
            return
        with self._files.writing(recording.name) as path:
            if self._form == "eaf":
                write_eaf(path, draft, self._lasting_audio(recording))
            else:
                write_textgrid(path, draft, self._textgrid_tiers)

    def _lasting_audio(self, recording: Recording) -> Path:
        if not self._inputs.is_piped(recording.path):
            return recording.path
        with self._audio_files.writing(recording.name) as path:
            shutil.copyfile(recording.path, path)
        return self._audio_files.path(recording.name)
