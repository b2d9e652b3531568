"""LibriSpeech (Panayotov et al., 2015; CC BY 4.0): its 100 clean hours, or all 960."""

from collections.abc import Iterator
from pathlib import Path

from lhotse.recipes import prepare_librispeech

from espnet_ext.config import require
from espnet_ext.corpora.download import fetch_tarball, find_inside
from espnet_ext.data.manifests import through_soundfile, write_manifests
from espnet_ext.data.utterance import Source, Utterance

_URL = "https://www.openslr.org/resources/12/{}.tar.gz"
_FOLDERS = {"train": "train-clean-100", "dev": "dev-clean", "test": "test-clean"}
_MORE_TRAINING = ("train-clean-360", "train-other-500")


def download(destination: Path) -> None:
    for folder in _FOLDERS.values():
        fetch_tarball(_URL.format(folder), destination)


def prepare(corpus_dir: Path, manifests: Path) -> None:
    """`librispeech_960` is written if all its folders are there. `download` does not fetch them."""
    root = find_inside(corpus_dir, _FOLDERS["train"], "LibriSpeech")
    parts = {part: list(_utterances(root, folder, part)) for part, folder in _FOLDERS.items()}
    small = [each for own in parts.values() for each in own]
    write_manifests(manifests / "librispeech_100", Source(small))
    if all((root / folder).is_dir() for folder in _MORE_TRAINING):
        more = [each for folder in _MORE_TRAINING for each in _utterances(root, folder, "train")]
        write_manifests(manifests / "librispeech_960", Source(small + more))


def _utterances(root: Path, folder: str, part: str) -> Iterator[Utterance]:
    require(any((root / folder).rglob("*.trans.txt")), f"{root} lacks LibriSpeech's {folder}")
    with through_soundfile():
        lhotse = prepare_librispeech(root, dataset_parts=folder)[folder]
    paths = {recording.id: recording.sources[0].source for recording in lhotse["recordings"]}
    for each in lhotse["supervisions"]:
        yield Utterance(each.id, paths[each.id], text=each.text, speaker=each.speaker, part=part)
