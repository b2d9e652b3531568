"""LJ Speech (Ito and Johnson, 2017): one reader, 13,100 utterances, in the public domain."""

from pathlib import Path

from lhotse.recipes import prepare_ljspeech

from espnet_ext.corpora.download import fetch_tarball, find_inside
from espnet_ext.data.manifests import segment_cut, through_soundfile, write_parts
from espnet_ext.text.cleaner import spoken_form

_URL = "https://data.keithito.com/data/speech/LJSpeech-1.1.tar.bz2"
_HELD_OUT_SHARE = 250 / 13_100  # for dev, and again for test: the last ones, as in ESPnet's recipe


def download(destination: Path) -> None:
    fetch_tarball(_URL, destination)


def prepare(corpus_dir: Path, manifests: Path) -> None:
    with through_soundfile():
        lhotse = prepare_ljspeech(find_inside(corpus_dir, "metadata.csv", "LJ Speech"))["all"]
    recordings = {recording.id: recording for recording in lhotse["recordings"]}
    cuts = [
        segment_cut(
            label.id,
            recordings[label.id],
            0.0,
            None,
            text=spoken_form(label.normalized_text),
            speaker="LJ",
        )
        for label in sorted(lhotse["supervisions"], key=lambda label: label.id)
    ]
    held = max(round(_HELD_OUT_SHARE * len(cuts)), 1)
    parts = {"train": cuts[: -2 * held], "dev": cuts[-2 * held : -held], "test": cuts[-held:]}
    write_parts(manifests / "ljspeech", parts)
