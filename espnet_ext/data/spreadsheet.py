"""A list of audio files, read by the names of its columns."""

import re
from collections import Counter
from pathlib import Path

from espnet_ext.config import require
from espnet_ext.data.audio_finder import AudioFinder
from espnet_ext.data.columns import Columns
from espnet_ext.data.folder_names import part_in_name, part_of_folder, part_of_list
from espnet_ext.data.list_files import NamesAudio, Table, read_tables
from espnet_ext.data.utterance import Fault, Source, Utterance, as_id, ids_of_files, name_segments
from espnet_ext.errors import InputError

MAX_MEGABYTES = 1000
_FORMULA_ERROR = re.compile(r"#(DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!)")


def read_sheet(path: Path, part: str | None = None, finder: AudioFinder | None = None) -> Source:
    """Every row gives an utterance or a fault. An empty cell is no transcript.

    A row's part is that of its cell, its worksheet, `part` or its audio's folder, in this order.
    """
    require(
        path.stat().st_size <= MAX_MEGABYTES * 1e6, f"{path} is over {MAX_MEGABYTES} MB; split it"
    )
    sheet = _Sheet(path, finder or AudioFinder(path.absolute().parent))
    tables = read_tables(path, audio_test(path, sheet.finder))
    has_several = sum(table.columns is not None for table in tables) > 1
    for table in tables:
        named_part = part_of_list(table.worksheet, is_alone=False) if has_several else None
        sheet.add(table, named_part or part)
    return sheet.named()


def audio_test(path: Path, finder: AudioFinder) -> NamesAudio:
    """Tells whether a cell of the list `path` names audio that exists."""
    return lambda cell: bool(finder.named(cell) or finder.at(cell, path.absolute().parent))


class _Sheet:
    def __init__(self, path: Path, finder: AudioFinder) -> None:
        self.finder = finder
        self._path, self._folder = path, path.absolute().parent
        self._source = Source()
        self._rows: list[str] = []  # where each utterance is from

    def add(self, table: Table, part: str | None) -> None:
        place = f"{self._path}[{table.worksheet}]" if table.worksheet else str(self._path)
        if (columns := table.columns) is None:
            self._source.notes.append(f"{place} is not read, as no column names audio files")
            return
        self._note_columns(place, columns, table.is_headerless)
        for number, cells in table.rows:
            if cells == columns.names:  # of a second sheet, pasted below
                continue
            row = {name: "".join(cells[n : n + 1]) for name, n in columns.places.items()}
            own_part = part_in_name(row.get("part", "")) or part
            try:
                require(not isinstance(cells, str), str(cells))
                audio = self.finder.find(row["path"], self._folder)
                own_part = own_part or part_of_folder(audio.parent, self._folder)
                require(
                    not any(cells[len(columns.names) :]),
                    "it has more cells than the header; quote text that holds the separator",
                )
                self._source.utterances.append(_utterance(row, columns, audio, own_part or "train"))
                self._rows.append(f"{place}:{number}")
            except InputError as error:
                fault = Fault(own_part or "train", f"{place}:{number}: {error}")
                self._source.faults.append(fault)

    def named(self) -> Source:
        """Give the utterances their ids. Rows that share one become faults."""
        source = self._source
        files = {Path(each.path) for each in source.utterances}
        name_segments(source.utterances, ids_of_files(files, self._folder))
        counts = Counter((each.part, each.id) for each in source.utterances)
        for row, each in zip(self._rows, source.utterances, strict=True):
            if counts[each.part, each.id] > 1:
                message = f"{row}: another row is {each.id} too; keep one"
                source.faults.append(Fault(each.part, message))
        source.utterances = [each for each in source.utterances if counts[each.part, each.id] == 1]
        return source

    def _note_columns(self, place: str, columns: Columns, is_headerless: bool) -> None:
        try:
            times = columns.unused_times()
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        notes, names = self._source.notes, ", ".join(filter(None, columns.names))
        if times:
            notes.append(f"{place}: not used without `start` and `end`: {', '.join(times)}")
        if is_headerless:
            notes.append(f"{place} has no header, so its columns are taken as: {names}")
        elif "text" not in columns.places and columns.unused():
            notes.append(f"{place} has no column `text`, so no transcripts. It has: {names}")


def _utterance(row: dict[str, str], columns: Columns, audio: Path, part: str) -> Utterance:
    require(bool(row["path"]), "it names no audio file")
    require(
        not row.get("part") or part_in_name(row["part"]) is not None,
        f"its part is '{row.get('part')}', not train, dev, test or unlabelled",
    )

    def seconds(column: str) -> float | None:
        value = _time(row.get(column))
        return value and value * columns.seconds_per_unit(column)

    for cell in row.values():
        require(not _FORMULA_ERROR.fullmatch(cell), f"a cell holds the error {cell}")
    if row.get("start") == "" and columns.names[columns.places["start"]] != "offset":  # NeMo's is 0
        require(not (row.get("end") or row.get("duration")), "it has an end, but no start")
    start, end = seconds("start") or 0.0, seconds("end")
    if end is None and (duration := seconds("duration")) is not None:
        end = start + duration
    require(end is None or start < end, f"it ends at {end} s, and starts at {start} s")
    labels = {name: as_id(row.get(name, "")) or None for name in ("speaker", "age", "gender")}
    labels["age"] = labels["age"] and labels["age"].removesuffix(".0")
    key = as_id(row.get("id", ""))
    return Utterance(key, str(audio), start, end, row.get("text") or None, part=part, **labels)


def _time(cell: str | None) -> float | None:
    """Seconds, minutes:seconds or hours:minutes:seconds, with a decimal point or comma."""
    if not cell or cell == "-1":
        return None
    require(
        bool(re.fullmatch(r"(\d+:){0,2}\d*[.,]?\d+([eE][-+]?\d{1,2})?", cell)),
        f"'{cell}' is not a time in seconds",
    )
    fields = reversed(cell.replace(",", ".").split(":"))
    return sum(float(value) * 60**power for power, value in enumerate(fields))
