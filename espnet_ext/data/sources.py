"""The one importer: whatever users point a command or a recipe at."""

from collections import Counter
from pathlib import Path
from typing import Any

from espnet_ext.config import require
from espnet_ext.data.audio_folder import read_audio_folder
from espnet_ext.data.file_names import printable
from espnet_ext.data.kaldi_dir import read_kaldi_dir
from espnet_ext.data.spreadsheet import SHEET_SUFFIXES, is_sheet, read_sheet
from espnet_ext.data.utterance import Fault, Source, part_named
from espnet_ext.errors import examples

_WORKBOOKS = (".numbers", ".ods", ".xls", ".xlsx")


def read_source(path: Path, pipe_output: Path, allow_commands: bool = False) -> Source:
    """What the commands of a `wav.scp` write is kept under `pipe_output`.

    Without `allow_commands`, a command that does more than decode a local file is a fault.
    """
    require(path.exists(), f"{path} does not exist")
    require(path.suffix.lower() not in _WORKBOOKS, f"{path} is a workbook; export it as CSV UTF-8")
    source = _read_any(path, pipe_output, allow_commands)
    require(
        bool(source.utterances or source.faults),
        f"{path} holds no audio files, Kaldi directory, Lhotse manifests or rows of a spreadsheet",
    )
    counts = Counter((each.part, each.id) for each in source.utterances)
    repeated = [each for each in source.utterances if counts[each.part, each.id] > 1]
    return Source(
        [each for each in source.utterances if counts[each.part, each.id] == 1],
        source.faults
        + [
            Fault(x.part, f"{x.path}: another utterance has the id {x.id}; keep one")
            for x in repeated
        ],
    )


def set_aside_untranscribed(source: Source) -> None:
    """Speech without a transcript goes to the part `unlabelled`, unless it is for dev or test."""
    for each in source.utterances:
        if each.text is None and each.part == "train":
            each.part = "unlabelled"


def _read_any(path: Path, pipe_output: Path, allow_commands: bool) -> Source:
    if path.is_file():
        if path.suffix.lower() in (*SHEET_SUFFIXES, ".txt", ".tab"):
            return read_sheet(path)
        return (
            _read_manifests(path)
            if {".json", ".jsonl"} & {*path.suffixes}
            else read_audio_folder(path)
        )
    if (path / "wav.scp").exists():
        return read_kaldi_dir(path, pipe_output, allow_commands=allow_commands)
    if folders := sorted(scp.parent for scp in path.glob("*/wav.scp")):
        names = {each: printable(each.name) for each in folders}
        return Source.joined(
            read_kaldi_dir(each, pipe_output / name, part_named(name) or name, allow_commands)
            for each, name in names.items()
        )
    if any(path.glob("*cuts*.json*")) or any(path.glob("*supervisions*.json*")):
        return _read_manifests(path)
    sheets = [
        x for x in sorted(path.iterdir()) if x.suffix.lower() in SHEET_SUFFIXES and is_sheet(x)
    ]
    if parts := {sheet: part for sheet in sheets if (part := part_named(sheet.stem))}:
        return Source.joined(read_sheet(*each) for each in parts.items())
    require(
        len(sheets) < 2, f"{path} has several spreadsheets; name one: {examples(map(str, sheets))}"
    )
    return read_sheet(sheets[0]) if sheets else read_audio_folder(path)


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
