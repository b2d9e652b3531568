"""Mboshi (Godard et al., LREC 2018): four hours of a Bantu language, with French translations."""

from pathlib import Path

from espnet_ext.corpora.download import fetch_tarball, find_inside
from espnet_ext.data.manifests import write_manifests
from espnet_ext.data.splits import hold_out
from espnet_ext.data.tables import write_table
from espnet_ext.data.utterance import Source, Utterance
from espnet_ext.files import read_text
from espnet_ext.text.normalize import split_words

_URL = "https://github.com/besacier/mboshi-french-parallel-corpus/archive/refs/heads/master.tar.gz"
_DEV_SHARE = 0.05


def download(destination: Path) -> None:
    fetch_tarball(_URL, destination)


def prepare(corpus_dir: Path, manifests: Path) -> None:
    """The corpus's `dev` is the test set, as in published work. Our dev set comes from `train`."""
    root = find_inside(corpus_dir, "full_corpus_newsplit/train", "Mboshi") / "full_corpus_newsplit"
    train, dev = hold_out(_utterances(root / "train", "train"), _DEV_SHARE)
    for each in dev:
        each.part = "dev"
    utterances = [*train, *dev, *_utterances(root / "dev", "test")]
    write_manifests(manifests / "mboshi", Source(utterances))
    french = {each.id: _text(Path(each.path), ".fr.cleaned.noPunct") for each in utterances}
    write_table(manifests / "mboshi/translations.fr", french)


def _utterances(folder: Path, part: str) -> list[Utterance]:
    return [
        Utterance(
            wav.stem,
            str(wav.absolute()),
            text=_text(wav, ".mb.cleaned"),
            speaker=wav.stem.partition("_")[0],
            part=part,
        )
        for wav in sorted(folder.glob("*.wav"))
    ]


def _text(wav: Path, suffix: str) -> str:
    return " ".join(split_words(read_text(wav.with_suffix(suffix))))
