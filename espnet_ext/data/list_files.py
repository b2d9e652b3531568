"""The rows of a file that lists audio: CSV or TSV, a workbook, or JSON."""

import itertools
import json
import re
from collections.abc import Callable, Iterable, Iterator
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, NamedTuple

from espnet_ext.config import require
from espnet_ext.data.audio import AUDIO_SUFFIXES
from espnet_ext.data.columns import Columns, columns_named
from espnet_ext.data.csv_rows import cells_of, split_rows
from espnet_ext.errors import InputError
from espnet_ext.files import raw_lines, read_text

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".tab")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_TITLE_LINES = 20
_SEPARATORS = "\t,;|"
_AUDIO_NAME = re.compile(f"({'|'.join(map(re.escape, AUDIO_SUFFIXES))})\\b", re.IGNORECASE)
_LHOTSE_KEYS = re.compile(r'"(sources|supervisions)"\s*:\s*\[|"type"\s*:\s*"\w+Cut"')
_NO_HEADER = (
    "has no header that names a column of audio files. Name the columns in its first line, such "
    "as `path,text,speaker`"
)
type NamesAudio = Callable[[str], bool]


class Table(NamedTuple):
    """`columns` is None for a worksheet that lists no audio.

    A row is its number and its cells, or else what is wrong with it.
    """

    columns: Columns | None
    rows: Iterable[tuple[int, list[str] | str]]
    worksheet: str = ""
    is_headerless: bool = False


def is_json(path: Path) -> bool:
    return Path(path.name.lower().removesuffix(".gz")).suffix in (".json", ".jsonl")


def is_lhotse_manifest(path: Path) -> bool:
    start = "".join(itertools.islice(raw_lines(path), 200))
    is_supervision = '"recording_id"' in start and "supervisions" in path.name
    return is_supervision or bool(_LHOTSE_KEYS.search(start))


def read_tables(path: Path, names_audio: NamesAudio) -> list[Table]:
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return list(_worksheets(path))
    if is_json(path):
        return [_json_table(path)]
    return [_text_table(path, read_text(path).split("\n"), names_audio)]


def columns_in(path: Path, names_audio: NamesAudio) -> list[Columns]:
    """Those of each table in the file. There are none if it is no list of audio."""
    try:
        if path.suffix.lower() in TEXT_SUFFIXES:
            # A list in the wrong encoding is still a list, and is refused when it is read.
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                lines = [line.replace("\0", "") for line in itertools.islice(file, _TITLE_LINES)]
            tables = [_text_table(path, [line.strip("\ufffd\n") for line in lines], names_audio)]
        elif path.suffix.lower() in WORKBOOK_SUFFIXES or is_json(path):
            tables = read_tables(path, names_audio)
        else:
            return []
    except InputError:
        return []
    return [table.columns for table in tables if table.columns]


def _text_table(path: Path, lines: list[str], names_audio: NamesAudio) -> Table:
    header = _find_header(lines)
    if header and list(header[2].places.values()) == [1] and names_audio(header[2].names[0]):
        header = None  # a row whose text is a word such as "clip"
    first, separator, columns = header or (0, *_without_header(path, lines, names_audio))

    def starts_a_row(line: str) -> bool:
        cells, place = line.split(separator), columns.places["path"]
        if _AUDIO_NAME.search(line) or (separator == "\t" and len(cells) == len(columns.names)):
            return True
        return len(cells) > max(place, 1) and names_audio(cells[place].strip(' "'))

    return Table(columns, split_rows(lines, first, separator, starts_a_row), "", not header)


def _find_header(lines: list[str]) -> tuple[int, str, Columns] | None:
    """Its line number, the separator and the columns."""
    for number, line in enumerate(lines[:_TITLE_LINES], 1):
        headers = [
            (number, separator, columns)
            for separator in _SEPARATORS
            if (columns := columns_named([x.strip() for x in cells_of(line, separator) or []]))
        ]
        if headers:
            return max(headers, key=lambda header: len(header[2].names))
    return None


def _without_header(path: Path, lines: list[str], names_audio: NamesAudio) -> tuple[str, Columns]:
    """A file and its text in each row, or as in LJSpeech, the text as written and as spoken."""
    first_lines = [line for line in lines[:_TITLE_LINES] if line.strip()]
    for separator in "\t|;,":
        rows = [cells_of(line, separator) or line.split(separator) for line in first_lines]
        rows = [row for row in rows if len(row) > 1 and names_audio(row[0].strip())]
        if len(rows) <= len(first_lines) / 2:
            continue
        if not any(row[-1].strip() for row in rows):  # each line ends in the separator
            rows = [row[:-1] for row in rows]
        width = min(map(len, rows))
        if width == 2 and any(re.search(r"[^\W\d]", row[1]) for row in rows):
            return separator, Columns(["path", "text"], {"path": 0, "text": 1})
        if width == 3 and sum(map(_repeats_its_text, rows)) > len(rows) / 2:
            return separator, Columns(["path", "written", "text"], {"path": 0, "text": 2})
    raise InputError(f"{path} {_NO_HEADER}")


def _repeats_its_text(row: list[str]) -> bool:
    return SequenceMatcher(None, row[1].lower(), row[2].lower(), autojunk=False).ratio() > 0.6


def _worksheets(path: Path) -> Iterator[Table]:
    from espnet_ext.data.workbooks import read_workbook

    has_header = False
    for name, values in read_workbook(path).items():
        rows = [(number, list(map(_cell, row))) for number, row in enumerate(values, 1)]
        rows = [(number, cells) for number, cells in rows if any(cells)]
        for index, (_, cells) in enumerate(rows[:_TITLE_LINES]):
            if columns := columns_named(cells):
                has_header = True
                yield Table(columns, rows[index + 1 :], name)
                break
        else:
            if rows:
                yield Table(None, [], name)
    require(has_header, f"{path} {_NO_HEADER}")


def _json_table(path: Path) -> Table:
    """NeMo's and Hugging Face's lines, an array of such objects, or SpeechBrain's objects by id."""
    text = read_text(path)
    records: list[tuple[int, Any]]
    try:
        whole = json.loads(text)
    except ValueError:
        lines = enumerate(text.split("\n"), 1)
        records = [(number, _parsed(line)) for number, line in lines if line.strip()]
    else:
        if isinstance(whole, dict) and all(isinstance(each, dict) for each in whole.values()):
            whole = [{"id": key} | each for key, each in whole.items()]
        records = list(enumerate(whole if isinstance(whole, list) else [whole], 1))
    objects = (record for _, record in records if isinstance(record, dict))
    names = list(dict.fromkeys(name for record in objects for name in record))
    columns = columns_named(names)
    require(
        columns is not None,
        f"{path} is neither a Lhotse manifest nor JSON with an object for each utterance, such "
        'as {"path": "a.wav", "text": "hello"}',
    )

    def cells(record: Any) -> list[str] | str:
        if not isinstance(record, dict):
            return "it is not a valid JSON object"
        return [_cell(record.get(name)) for name in names]

    return Table(columns, ((number, cells(record)) for number, record in records))


def _parsed(line: str) -> Any:
    try:
        return json.loads(line)
    except ValueError:
        return None


def _cell(value: Any) -> str:
    """A value of a workbook or of JSON, as a CSV file would have it."""
    if isinstance(value, dict):  # Hugging Face's audio
        return _cell(value.get("path"))
    if isinstance(value, list):
        return " ".join(map(_cell, value))
    if isinstance(value, float):
        return f"{value:.9f}".rstrip("0").removesuffix(".")
    return "" if value is None else str(value).replace("\0", "").strip()
