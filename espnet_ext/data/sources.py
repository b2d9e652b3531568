"""The one importer: whatever users point a command or a recipe at."""

from collections import Counter
from pathlib import Path
from typing import Any

from espnet_ext.config import require
from espnet_ext.data.annotations.formats import is_annotation_file
from espnet_ext.data.audio_folder import read_annotation_file, read_audio_file
from espnet_ext.data.file_names import printable
from espnet_ext.data.folder_names import part_in_name
from espnet_ext.data.kaldi_dir import read_kaldi_dir
from espnet_ext.data.list_files import TEXT_SUFFIXES, WORKBOOK_SUFFIXES, is_json, is_lhotse_manifest
from espnet_ext.data.mixed_folder import read_folder
from espnet_ext.data.spreadsheet import read_sheet
from espnet_ext.data.utterance import Fault, Source, part_named


def read_source(
    path: Path, pipe_output: Path, allow_commands: bool = False, tiers: str | None = ""
) -> Source:
    """What the commands of a `wav.scp` write is kept under `pipe_output`.

    Without `allow_commands`, a command that does more than decode a local file is a fault.
    `tiers` names those to read in annotation files, as --tiers does. With None, a folder's
    annotation files are not read, and its recordings are taken whole.
    """
    require(path.exists(), f"{path} does not exist")
    if path.is_dir():
        source = _read_folder(path, pipe_output, allow_commands, tiers)
    else:
        source = _read_file(path, tiers or "")
    nothing = f"{path} holds no audio files, Kaldi directory, Lhotse manifests or rows of a list"
    require(bool(source.utterances or source.faults), "; ".join([nothing, *source.notes]))
    counts = Counter((each.part, each.id) for each in source.utterances)
    source.faults += [
        Fault(each.part, f"{each.path}: another utterance has the id {each.id}; keep one")
        for each in source.utterances
        if counts[each.part, each.id] > 1
    ]
    source.utterances = [each for each in source.utterances if counts[each.part, each.id] == 1]
    return source


def set_aside_untranscribed(source: Source) -> None:
    """Speech without a transcript goes to the part `unlabelled`, unless it is for dev or test."""
    for each in source.utterances:
        if each.text is None and each.part == "train":
            each.part = "unlabelled"


def _read_file(path: Path, tiers: str) -> Source:
    suffix = path.suffix.lower()
    require(suffix not in (".numbers", ".parquet", ".arrow"), f"{path}: export it as CSV UTF-8")
    if is_json(path) and is_lhotse_manifest(path):
        return _read_manifests(path)
    if is_json(path) or suffix in (*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES):
        return read_sheet(path)
    if is_annotation_file(path):
        return read_annotation_file(_absolute(path), tiers)
    return read_audio_file(path.absolute())


def _read_folder(path: Path, pipe_output: Path, allow_commands: bool, tiers: str | None) -> Source:
    if (path / "wav.scp").exists():
        return read_kaldi_dir(path, pipe_output, allow_commands=allow_commands)
    if folders := sorted(scp.parent for scp in path.glob("*/wav.scp")):
        names = {each: printable(each.name) for each in folders}
        source = Source.joined(
            read_kaldi_dir(each, pipe_output / name, part_named(name) or name, allow_commands)
            for each, name in names.items()
        )
        for other in sorted(path.iterdir()):
            if other.is_dir() and other not in folders and part_in_name(other.name):
                source.notes.append(f"{other} is not read, as it has no wav.scp")
        return source
    if any(path.glob("*cuts*.json*")) or any(path.glob("*supervisions*.json*")):
        return _read_manifests(path)
    return read_folder(_absolute(path), tiers)


def _absolute(path: Path) -> Path:
    """Without `..`, so that a file has one name whichever link leads to it."""
    if ".." not in path.parts:
        return path.absolute()
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _read_manifests(path: Path) -> Source:
    from espnet_ext.data.manifests import read_manifests  # Lhotse is slow to import

    source = read_manifests(path)
    for each in source.utterances:
        # A transform can hold a recording of its own, as reverberation holds its impulse response.
        require(
            each.cut is None or _reads_only_files(each.cut.recording.to_dict()),
            f"{path}: a transform of {each.id} takes audio that is not in a file. "
            "Only wav.scp may run commands; Lhotse's CutSet.save_audios writes files",
        )
    return source


def _reads_only_files(manifest: Any) -> bool:
    """Whether every audio source, at any depth, is a file."""
    if isinstance(manifest, dict):
        if "source" in manifest and manifest.get("type") != "file":
            return False
        manifest = list(manifest.values())
    return not isinstance(manifest, list) or all(map(_reads_only_files, manifest))
