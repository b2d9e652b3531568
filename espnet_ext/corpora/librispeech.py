"""LibriSpeech's 100 clean hours (Panayotov et al., 2015; CC BY 4.0)."""

from pathlib import Path

from lhotse.recipes import prepare_librispeech

from espnet_ext.config import require
from espnet_ext.corpora.download import fetch_tarball, find_inside
from espnet_ext.data.manifests import segment_cut, through_soundfile, write_parts

_URL = "https://www.openslr.org/resources/12/{}.tar.gz"
_FOLDERS = {"train": "train-clean-100", "dev": "dev-clean", "test": "test-clean"}


def download(destination: Path) -> None:
    for folder in _FOLDERS.values():
        fetch_tarball(_URL.format(folder), destination)


def prepare(corpus_dir: Path, manifests: Path) -> None:
    root = find_inside(corpus_dir, _FOLDERS["train"], "LibriSpeech")
    parts = {}
    for part, folder in _FOLDERS.items():
        require(any((root / folder).rglob("*.trans.txt")), f"{root} lacks LibriSpeech's {folder}")
        with through_soundfile():
            lhotse = prepare_librispeech(root, dataset_parts=folder)[folder]
        recordings = {recording.id: recording for recording in lhotse["recordings"]}
        parts[part] = [
            segment_cut(
                each.id, recordings[each.id], 0.0, None, text=each.text, speaker=each.speaker
            )
            for each in lhotse["supervisions"]
        ]
    write_parts(manifests / "librispeech_100", parts)
