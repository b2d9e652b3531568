"""speechocean762 (Zhang et al., 2021): English read by Mandarin-speaking children and adults."""

from pathlib import Path

from lhotse.cut.data import DataCut

from espnet_ext.corpora.cmudict import without_stress
from espnet_ext.corpora.download import fetch_tarball, find_inside
from espnet_ext.data.kaldi_dir import read_kaldi_dir
from espnet_ext.data.manifests import cut_of, write_parts
from espnet_ext.text.lexicon import Lexicon

_URL = "https://www.openslr.org/resources/101/speechocean762.tar.gz"
_OLDEST_CHILD = 15


def download(destination: Path) -> None:
    fetch_tarball(_URL, destination)


def prepare(corpus_dir: Path, manifests: Path) -> None:
    root = find_inside(corpus_dir, "resource/lexicon.txt", "speechocean762")
    sources = (read_kaldi_dir(root / part, manifests, part) for part in ("train", "test"))
    train, test = (_by_age(list(map(cut_of, each.usable().utterances))) for each in sources)
    tests = {f"test_{group}": cuts for group, cuts in test.items()}
    # The corpus's lexicon lists just the words of its transcripts, the test set's among them.
    entries = without_stress(Lexicon.read(root / "resource" / "lexicon.txt")).entries
    texts = (cut.supervisions[0].text for cuts in train.values() for cut in cuts)
    trained_on = {word for text in texts for word in text.split()}
    lexicon = Lexicon({word: entries[word] for word in entries if word in trained_on})
    for group, cuts in train.items():
        write_parts(manifests / f"speechocean762_{group}", {"train": cuts, **tests})
        lexicon.write(manifests / f"speechocean762_{group}" / "lexicon.txt")


def _by_age(cuts: list[DataCut]) -> dict[str, list[DataCut]]:
    groups: dict[str, list[DataCut]] = {"child": [], "adult": []}
    for cut in cuts:
        groups["child" if int(cut.supervisions[0].age) <= _OLDEST_CHILD else "adult"].append(cut)
    return groups
