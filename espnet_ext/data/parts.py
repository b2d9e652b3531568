"""The parts of a corpus in a work folder: a sub-folder each, among which users may keep files."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import fields
from pathlib import Path

from espnet_ext.data.tables import write_table
from espnet_ext.data.utterance import Utterance
from espnet_ext.files import raw_lines, write_lines

_UTTERANCES_FILE = "utterances.jsonl"
_COPY_SUFFIX = re.compile(r"_(sp|pitch)[\d.]+$")


def parts_in(folder: Path) -> list[Path]:
    """The part folders of a prepared corpus or a dump."""
    return sorted(table.parent for table in folder.glob("*/utt2spk"))


def test_sets_in(folder: Path) -> list[Path]:
    """The test folders of a split or a prepared corpus."""
    return sorted(table.parent for table in folder.glob("test*/text"))


def held_out_sets_in(folder: Path) -> list[Path]:
    return [folder / "dev", *test_sets_in(folder)]


def original_id(key: str) -> str:
    """The id of the utterance that `key` is a perturbed copy of, or else `key`."""
    return _COPY_SUFFIX.sub("", key)


def write_utterances(part: Path, utterances: Iterable[Utterance]) -> None:
    """One part of a split corpus. Unlike Lhotse's manifests, it is read without a slow import."""
    texts = {}

    def line(utterance: Utterance) -> str:
        if utterance.text is not None:
            texts[utterance.id] = utterance.text
        values = {field.name: getattr(utterance, field.name) for field in fields(utterance)}
        return json.dumps(values | {"cut": utterance.cut and utterance.cut.to_dict()})

    write_lines(part / _UTTERANCES_FILE, map(line, utterances))
    write_table(part / "text", texts)


def read_utterances(part: Path) -> Iterator[Utterance]:
    """Yields nothing if the split has no such part."""
    file = part / _UTTERANCES_FILE
    for line in raw_lines(file) if file.exists() else ():
        utterance = Utterance(**json.loads(line))
        if utterance.cut:
            from lhotse.serialization import deserialize_item

            utterance.cut = deserialize_item(utterance.cut)
        yield utterance
