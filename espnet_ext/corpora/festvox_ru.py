"""One reader of Russian prose, from Debian's festvox-ru: as little speech as a new user has."""

import random
import re
from pathlib import Path

from espnet_ext.config import require
from espnet_ext.corpora.download import fetch_debian_packages
from espnet_ext.data.manifests import write_manifests
from espnet_ext.data.utterance import Source, Utterance
from espnet_ext.errors import InputError
from espnet_ext.files import read_text

_LINE = re.compile(r'^\( (\S+) "(.*)" \)', re.MULTILINE)
_PARTS = 140 * ["train"] + 100 * ["test"]  # of its 620 sentences, drawn at random


def download(destination: Path) -> None:
    is_fetched = fetch_debian_packages(["festvox-ru"], destination)
    require(is_fetched, "apt cannot fetch festvox-ru; unpack it, and name it with --corpus-dir")


def prepare(corpus_dir: Path, manifests: Path) -> None:
    listing = min(corpus_dir.rglob("txt.done.data"), default=None)
    if listing is None:
        raise InputError(f"{corpus_dir} does not hold festvox-ru: txt.done.data is missing")
    sentences, audio = _LINE.findall(read_text(listing)), listing.absolute().parents[1] / "wav"
    random.Random(0).shuffle(sentences)
    utterances = [
        Utterance(key, str(audio / f"{key}.wav"), text=text, part=part)
        for (key, text), part in zip(sentences, _PARTS)
    ]
    write_manifests(manifests / "festvox_ru", Source(utterances))
