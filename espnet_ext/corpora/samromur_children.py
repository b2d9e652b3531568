"""Samrómur Children (Hernández Mena et al., 2022): read Icelandic, ages 4 to 17 (CC BY 4.0)."""

import csv
from collections import defaultdict
from pathlib import Path

from espnet_ext.corpora.download import find_inside
from espnet_ext.data.manifests import whole_file_cut, write_parts
from espnet_ext.errors import InputError, examples
from espnet_ext.files import read_lines
from espnet_ext.text.cleaner import spoken_form

_COLUMNS = {"filename", "sentence_norm", "age", "status"}


def prepare(corpus_dir: Path, manifests: Path) -> None:
    root = find_inside(corpus_dir, "metadata.tsv", "Samrómur Children")
    lines = (line for _, line in read_lines(root / "metadata.tsv"))
    rows = csv.DictReader(lines, restval="", delimiter="\t", quoting=csv.QUOTE_NONE)
    if missing := _COLUMNS - set(rows.fieldnames or ()):
        raise InputError(f"{root / 'metadata.tsv'} lacks the columns {examples(sorted(missing))}")
    audio = {path.name: path for path in root.rglob("*.flac")}
    parts = defaultdict(list)
    for row in rows:
        path = audio.get(row["filename"], root / row["filename"])
        parts[row["status"]].append(
            whole_file_cut(
                path.stem,
                path,
                text=spoken_form(row["sentence_norm"]),
                speaker=path.stem.partition("-")[0],
                custom={"age": row["age"]} if row["age"].isdecimal() else None,
            )
        )
    write_parts(manifests / "samromur_children", parts)
