"""Audio files, each perhaps with its transcript or its annotations beside it."""

from collections.abc import Sequence
from pathlib import Path

from espnet_ext.data.annotated import AnnotatedRecordings
from espnet_ext.data.annotations.formats import ANNOTATION_SUFFIXES, is_annotation_file
from espnet_ext.data.audio import is_audio
from espnet_ext.data.audio_finder import AudioFinder
from espnet_ext.data.folder_names import part_and_speaker
from espnet_ext.data.unread_files import note_unread
from espnet_ext.data.utterance import Fault, Source, Utterance, ids_of_files, name_segments
from espnet_ext.errors import InputError, examples
from espnet_ext.files import read_text

_TRANSCRIPT_SUFFIXES = (".txt", ".lab", ".TXT")


def read_audio_files(
    files: Sequence[Path], listed: set[Path], finder: AudioFinder, tiers: str
) -> Source:
    """Read the audio and the annotations among `files`, and name what else may be a transcript.

    A .txt or .lab comes before annotations, which `align` may have written, unless `tiers` are
    named. Audio with neither is untranscribed. `listed` is the audio that a list has given.
    """
    audio = list(filter(is_audio, files))
    transcripts = {file: found for file in audio if (found := transcript_beside(file))}
    transcribed = listed if tiers else listed | transcripts.keys()
    annotated = AnnotatedRecordings(finder, tiers)
    annotated.read(list(filter(is_annotation_file, files)), transcribed)
    whole = [file for file in audio if file not in annotated.covered]
    source = annotated.source
    ids = ids_of_files({*whole, *(Path(each.path) for each in source.utterances)}, finder.root)
    name_segments(source.utterances, ids)
    for file in whole:
        _add_whole(source, file, ids[file], transcripts.get(file), finder.root)
    read = {transcripts.get(file) for file in whole}
    others = [file for file in files if file not in read and not is_annotation_file(file)]
    note_unread(source, others)
    if annotated.passed_over:
        names = examples(map(str, annotated.passed_over))
        source.notes.append(f"not read, as their recordings have another transcript: {names}")
    _note_a_lone_speaker(source, finder.root)
    return source


def read_audio_file(path: Path) -> Source:
    """The whole of it, whatever annotations it has."""
    source = Source()
    _add_whole(source, path, ids_of_files([path], path.parent)[path], transcript_beside(path), path)
    for file in filter(Path.exists, map(path.with_suffix, ANNOTATION_SUFFIXES)):
        source.notes.append(f"{file} is not read; name it instead of {path.name} to use it")
    return source


def read_annotation_file(path: Path, tiers: str) -> Source:
    annotated = AnnotatedRecordings(AudioFinder(path.parent), tiers)
    annotated.read([path])
    utterances = annotated.source.utterances
    name_segments(utterances, ids_of_files({Path(each.path) for each in utterances}, path.parent))
    return annotated.source


def transcript_beside(audio: Path) -> Path | None:
    return next(filter(Path.exists, map(audio.with_suffix, _TRANSCRIPT_SUFFIXES)), None)


def _add_whole(source: Source, file: Path, key: str, transcript: Path | None, root: Path) -> None:
    part, speaker = part_and_speaker(file, root)
    utterance = Utterance(key, str(file), speaker=speaker, part=part)
    source.utterances.append(utterance)
    try:
        utterance.text = read_text(transcript) if transcript else None
    except InputError as error:
        source.faults.append(Fault(part, str(error), True))


def _note_a_lone_speaker(source: Source, root: Path) -> None:
    """A corpus is often unpacked into a folder of its own, which then looks like a speaker."""
    speakers = {each.speaker for each in source.utterances}
    if len(speakers) != 1 or not (speaker := speakers.pop()) or not (root / speaker).is_dir():
        return
    below = {part_and_speaker(Path(each.path), root / speaker)[1] for each in source.utterances}
    if len(below) > 1:
        source.notes.append(
            f"all speech is taken as that of one speaker, {speaker}. If the folders in it are the "
            f"speakers, name {root / speaker} as the source"
        )
