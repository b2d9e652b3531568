"""A CSV or TSV file that lists audio files, read by its header."""

import itertools
import re
import unicodedata
from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from espnet_ext.config import require
from espnet_ext.data.audio import AUDIO_SUFFIXES, is_audio
from espnet_ext.data.csv_rows import cells_of, split_rows
from espnet_ext.data.utterance import Fault, Source, Utterance, as_id, ids_of_files, part_named
from espnet_ext.errors import InputError
from espnet_ext.files import files_under, read_text
from espnet_ext.progress import warn

SHEET_SUFFIXES = (".csv", ".tsv")
MAX_MEGABYTES = 1000
_TITLE_LINES = 20
# Headers without case, spaces or punctuation. Where a sheet has several, the first here is taken.
_COLUMNS = {
    "path": "path audiopath audiofilepath filepath wavpath audiofile audiofilename wavfilename "
    "wavfile soundfile filename file audio wav recording clip",
    "text": "transcript transcription text sentence",
    "id": "uttid utteranceid utt id",
    "speaker": "speaker speakerid speakername clientid spk spkid",
    "start": "start starttime begin starts",
    "end": "end endtime stop ends",
    "age": "age",
    "gender": "gender sex",
    "part": "split part set subset",
}
_AUDIO_NAME = re.compile(f"({'|'.join(map(re.escape, AUDIO_SUFFIXES))})\\b", re.IGNORECASE)


class _Header(NamedTuple):
    line: int  # from 1
    separator: str
    names: list[str]
    columns: dict[str, int]


def is_sheet(path: Path) -> bool:
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        lines = [line.replace("\0", "") for line in itertools.islice(file, _TITLE_LINES)]
    return _find_header([line.strip("\ufffd\n") for line in lines]) is not None


def read_sheet(path: Path, part: str = "train") -> Source:
    """Every row gives an utterance or a fault. An empty cell is no transcript."""
    require(
        path.stat().st_size <= MAX_MEGABYTES * 1e6, f"{path} is over {MAX_MEGABYTES} MB; split it"
    )
    lines = read_text(path).split("\n")
    header = _find_header(lines)
    if header is None:
        raise InputError(
            f"{path} has no header that names a column of audio files. Name the columns in its "
            "first line, such as `path,text,speaker`"
        )
    if "text" not in header.columns and len(list(filter(None, header.names))) > len(header.columns):
        warn(f"{path} has no column `text`, so no transcripts. It has: {', '.join(header.names)}")
    folder, source, numbers = _AudioFolder(path.absolute().parent), Source(), []
    rows = split_rows(lines, header.line, header.separator, lambda x: bool(_AUDIO_NAME.search(x)))
    for number, cells in rows:
        row = {name: "".join(cells[index : index + 1]) for name, index in header.columns.items()}
        own_part = part_named(row.get("part", "")) or part
        if cells == header.names:  # of a second sheet, pasted below
            continue
        try:
            require(
                not any(cells[len(header.names) :]),
                f"it has more cells than the header; quote text that holds {header.separator!r}",
            )
            source.utterances.append(_utterance(row, own_part, folder))
            numbers.append(number)
        except InputError as error:
            source.faults.append(Fault(own_part, f"{path}:{number}: {error}"))
    _name(source.utterances, folder.path)
    counts = Counter((each.part, each.id) for each in source.utterances)
    for number, each in zip(numbers, source.utterances, strict=True):
        if counts[each.part, each.id] > 1:
            message = f"{path}:{number}: another row is {each.id} too; keep one"
            source.faults.append(Fault(each.part, message))
    source.utterances = [each for each in source.utterances if counts[each.part, each.id] == 1]
    return source


def _find_header(lines: list[str]) -> _Header | None:
    for number, line in enumerate(lines[:_TITLE_LINES], 1):
        headers = []
        for separator in "\t,;|":
            names = [name.strip() for name in cells_of(line, separator) or []]
            plain = [re.sub(r"\(.*\)|[\W_]", "", name).lower() for name in names]
            columns = {
                column: plain.index(found[0])
                for column, aliases in _COLUMNS.items()
                if (found := [alias for alias in aliases.split() if alias in plain])
            }
            if "path" in columns:
                headers.append(_Header(number, separator, names, columns))
        if headers:
            return max(headers, key=lambda header: len(header.names))
    return None


def _utterance(row: dict[str, str], part: str, folder: _AudioFolder) -> Utterance:
    require(bool(row["path"]), "it names no audio file")
    require(
        not row.get("part") or part_named(row["part"]) is not None,
        f"its part is '{row.get('part')}', not train, dev, test or unlabelled",
    )
    start, end = _seconds(row.get("start")) or 0.0, _seconds(row.get("end"))
    require(end is None or start < end, f"it ends at {end} s, and starts at {start} s")
    labels = {name: as_id(row.get(name, "")) or None for name in ("speaker", "age", "gender")}
    labels["age"] = labels["age"] and labels["age"].removesuffix(".0")
    key, path = as_id(row.get("id", "")), str(folder.find(row["path"]))
    return Utterance(key, path, start, end, row.get("text") or None, part=part, **labels)


def _seconds(cell: str | None) -> float | None:
    """Seconds, minutes:seconds or hours:minutes:seconds, with a decimal point or comma."""
    if not cell or cell == "-1":
        return None
    require(
        bool(re.fullmatch(r"(\d+:){0,2}\d*[.,]?\d+", cell)), f"'{cell}' is not a time in seconds"
    )
    fields = reversed(cell.replace(",", ".").split(":"))
    return sum(float(value) * 60**power for power, value in enumerate(fields))


def _name(utterances: list[Utterance], folder: Path) -> None:
    ids = ids_of_files({Path(each.path) for each in utterances}, folder)
    for each in utterances:
        each.recording = ids[Path(each.path)]
        is_segment = each.start or each.end is not None
        each.id = each.id or each.recording + (
            f"-{round(100 * each.start):07}" if is_segment else ""
        )


class _AudioFolder:
    """Sheets name a file in any way: by a path on another computer, or without its extension."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def find(self, name: str) -> Path:
        name = name.replace("\\", "/")
        for base in (self.path, self.path / "clips"):  # Common Voice's
            if (base / name).is_file():
                return base / name
        *folders, last = _folded(name).split("/")
        found = self._by_name.get(last, [])
        if folders and len(found) > 1:
            found = [file for file in found if _folded(file.parent.name) == folders[-1]]
        elif folders and found and (self.path / name).parent.is_dir():
            # The folder is there, so a file of that name in another one is other speech.
            found = [file for file in found if file.parent == (self.path / name).parent]
        require(len(found) < 2, f"several files could be {name}; give its folder and extension")
        return found[0] if found else self.path / name

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        files: dict[str, list[Path]] = {}
        for file in filter(is_audio, files_under(self.path)):
            for name in (file.name, file.stem):
                files.setdefault(_folded(name), []).append(file)
        return files


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
