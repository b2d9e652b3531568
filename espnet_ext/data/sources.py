"""The one importer: whatever users point a command or a recipe at."""

from collections import Counter
from pathlib import Path

from espnet_ext.config import require
from espnet_ext.data.audio_folder import read_audio_folder
from espnet_ext.data.kaldi_dir import read_kaldi_dir
from espnet_ext.data.spreadsheet import SHEET_SUFFIXES, is_sheet, read_sheet
from espnet_ext.data.utterance import Fault, Source, part_named
from espnet_ext.errors import examples

_WORKBOOKS = (".numbers", ".ods", ".xls", ".xlsx")


def read_source(path: Path, pipe_output: Path) -> Source:
    """What the commands of a `wav.scp` write is kept under `pipe_output`."""
    require(path.exists(), f"{path} does not exist")
    require(path.suffix.lower() not in _WORKBOOKS, f"{path} is a workbook; export it as CSV UTF-8")
    source = _read_any(path, pipe_output)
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


def _read_any(path: Path, pipe_output: Path) -> Source:
    if path.is_file():
        if path.suffix.lower() in (*SHEET_SUFFIXES, ".txt", ".tab"):
            return read_sheet(path)
        return (
            _read_manifests(path)
            if {".json", ".jsonl"} & {*path.suffixes}
            else read_audio_folder(path)
        )
    if (path / "wav.scp").exists():
        return read_kaldi_dir(path, pipe_output)
    if folders := sorted(scp.parent for scp in path.glob("*/wav.scp")):
        return Source.joined(
            read_kaldi_dir(each, pipe_output / each.name, part_named(each.name) or each.name)
            for each in folders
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

    return read_manifests(path)
