"""Common Voice (Ardila et al., 2020; CC0), in any release.

Lhotse's own recipe needs columns that older releases lack, and skips missing clips silently.
"""

from pathlib import Path

from espnet_ext.config import require
from espnet_ext.data.manifests import write_manifests
from espnet_ext.data.spreadsheet import read_sheet
from espnet_ext.data.utterance import Source
from espnet_ext.text.cleaner import spoken_form

LANGUAGES = {"en": "en", "fr": "fr", "mn": "mn", "nl": "nl", "pt": "pt", "zh-CN": "zh"}


def prepare(corpus_dir: Path, manifests: Path) -> None:
    """Every one of the paper's languages that is in `corpus_dir` or a folder below it."""
    folders = [corpus_dir, *sorted(corpus_dir.glob("*")), *sorted(corpus_dir.glob("cv-corpus*/*"))]
    found = {x.name: x for x in folders if x.name in LANGUAGES and (x / "train.tsv").exists()}
    require(bool(found), f"{corpus_dir} holds no <language>/train.tsv of {', '.join(LANGUAGES)}")
    for name, folder in found.items():
        source = Source.joined(read_sheet(folder / f"{x}.tsv", x) for x in ("train", "dev", "test"))
        for each in source.utterances:
            text = spoken_form(each.text or "")
            each.text = text.replace(" ", "") if name == "zh-CN" else text
        write_manifests(manifests / f"commonvoice_{LANGUAGES[name]}", source.usable())
