"""A folder of lists, recordings and annotations, in any arrangement."""

from collections import defaultdict
from pathlib import Path

from espnet_ext.config import require
from espnet_ext.data.annotations.formats import is_annotation_file
from espnet_ext.data.audio import is_audio
from espnet_ext.data.audio_finder import AudioFinder
from espnet_ext.data.audio_folder import read_audio_files
from espnet_ext.data.folder_names import part_of_folder, part_of_list
from espnet_ext.data.list_files import columns_in
from espnet_ext.data.spreadsheet import audio_test, read_sheet
from espnet_ext.data.unread_files import note_unread
from espnet_ext.data.utterance import Source, ids_of_files, name_segments
from espnet_ext.errors import examples

_PLAIN_SHEETS = (".csv", ".tsv")


def read_folder(root: Path, tiers: str | None) -> Source:
    """Lists say what is read in their folder and below it. Audio elsewhere is read as it lies."""
    finder = AudioFinder(root)
    lists = _lists(finder)
    source = Source.joined(read_sheet(file, part, finder) for file, part in lists.items())
    listed = {Path(each.path) for each in source.utterances}
    governed = {file.parent for file in lists}
    unlisted: list[Path] = []
    loose: list[Path] = []
    for file in finder.files:
        if file not in listed and file not in lists:
            (loose if governed.isdisjoint(file.parents) else unlisted).append(file)
    note_unread(source, unlisted)
    if audio := [str(file) for file in unlisted if is_audio(file)]:
        source.notes.append(f"{len(audio)} recordings are in no list: {examples(audio, 3)}")
    if tiers is None:
        loose = [file for file in loose if not is_annotation_file(file)]
    source = Source.joined([source, read_audio_files(loose, listed, finder, tiers or "")])
    if len(governed) > 1:
        _tell_folders_apart(source, root)
    return source


def _lists(finder: AudioFinder) -> dict[Path, str | None]:
    """The lists to read, each with the part that its name or folder gives."""
    root, by_folder = finder.root, defaultdict(list)
    is_annotated = any(map(is_annotation_file, finder.files))
    for file in finder.files:
        if is_audio(file) or (file.suffix.lower() in (".txt", ".json") and finder.beside(file)):
            continue
        tables = columns_in(file, audio_test(file, finder))
        # Without transcripts, any other table is more likely an inventory of the recordings.
        is_main = file.parent == root and file.suffix.lower() in _PLAIN_SHEETS and not is_annotated
        if any(is_main or "text" in columns.places for columns in tables):
            by_folder[file.parent].append(file)
    lists: dict[Path, str | None] = {}
    for folder, files in sorted(by_folder.items()):
        own_part = part_of_folder(folder, root)
        parts = {file: part_of_list(_name(file), len(files) == 1) or own_part for file in files}
        if above := {part for file, part in lists.items() if file.parent in folder.parents}:
            # Below other lists, only one of a further part is read.
            parts = {x: part for x, part in parts.items() if part and not above & {part, None}}
        lists |= _chosen(parts, folder)
    return lists


def _chosen(parts: dict[Path, str | None], folder: Path) -> dict[Path, str | None]:
    """Of one folder's lists, those that have a part, and the only other if none is for training.

    A CSV or TSV file is taken as the export of any other list of its name.
    """
    plain = [file for file in parts if file.suffix.lower() in _PLAIN_SHEETS]
    exported = set(map(_name, plain))
    files = [file for file in parts if file in plain or _name(file) not in exported]
    named = {file: parts[file] for file in files if parts[file]}
    others = [file for file in plain or files if file not in named]
    if "train" in named.values() or not others:
        return named
    require(len(others) < 2, f"{folder} has several lists; name one: {examples(map(str, others))}")
    return {others[0]: None, **named}


def _name(file: Path) -> str:
    return Path(file.name.removesuffix(".gz")).stem


def _tell_folders_apart(source: Source, root: Path) -> None:
    """Lists in several folders may use the same file names, from which ids were made."""
    ids = ids_of_files({Path(each.path) for each in source.utterances}, root)
    renamed = [
        each
        for each in source.utterances
        if each.recording and each.recording != ids[Path(each.path)]
    ]
    for each in renamed:
        if each.id.startswith(each.recording or ""):
            each.id = ""
    name_segments(renamed, ids)
