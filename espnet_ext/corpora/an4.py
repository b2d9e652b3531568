"""AN4, from Carnegie Mellon University: spelt names, numbers and a few commands."""

import re
from pathlib import Path

from lhotse.cut.data import DataCut

from espnet_ext.corpora.download import fetch_tarball, find_inside
from espnet_ext.data.manifests import whole_file_cut, write_parts
from espnet_ext.errors import InputError
from espnet_ext.files import read_lines
from espnet_ext.text.lexicon import Lexicon

_URL = "https://github.com/cmusphinx/an4/archive/refs/heads/main.tar.gz"
_LINE = re.compile(r"(?:<s>)?(.*?)(?:</s>)?\s*\((\S+)\)")


def download(destination: Path) -> None:
    fetch_tarball(_URL, destination)


def prepare(corpus_dir: Path, manifests: Path) -> None:
    root = find_inside(corpus_dir, "etc/an4_train.transcription", "AN4")
    write_parts(manifests / "an4", {part: _cuts(root, part) for part in ("train", "test")})
    Lexicon.read(root / "etc" / "an4.dic").write(manifests / "an4" / "lexicon.txt")


def _cuts(root: Path, part: str) -> list[DataCut]:
    files = {Path(line).name: line for _, line in read_lines(root / f"etc/an4_{part}.fileids")}
    transcripts = root / f"etc/an4_{part}.transcription"
    cuts = []
    for number, line in read_lines(transcripts):
        fields = _LINE.fullmatch(line)
        if not fields or fields[2] not in files:
            raise InputError(f"{transcripts}:{number}: expected `WORDS (a listed file id)`")
        stem = root / "wav" / files[fields[2]]
        wav = stem.with_suffix(".wav")
        speaker = stem.parent.name
        cuts.append(
            whole_file_cut(
                f"{speaker}-{stem.name}",
                wav if wav.exists() else stem.with_suffix(".sph"),
                text=fields[1].strip(),
                speaker=speaker,
            )
        )
    return cuts
