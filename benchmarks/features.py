"""From WAV files to an archive of features, against Kaldi and python_speech_features.

The audio is noise, as nobody's work depends on it. Kaldi runs without dither, its fastest way.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import python_speech_features
import soundfile

from benchmarks.comparison import Comparison
from benchmarks.measure import Measured, measure
from benchmarks.peers import kaldi
from espnet_ext.data.archives import read_archive, write_archive
from espnet_ext.data.audio import read_audio
from espnet_ext.data.tables import write_table
from espnet_ext.features.spectral import SpectralFeatures

_INPUTS = {"short": (8000, 2, 300), "long": (16000, 60, 20)}  # the rate, seconds and files
_BINS = 40


def compare() -> Iterator[Comparison]:
    for name, sizes in _INPUTS.items():
        with tempfile.TemporaryDirectory() as folder:
            yield from _compare(name, *sizes, Path(folder))


def _compare(name: str, rate: int, seconds: int, count: int, folder: Path) -> Iterator[Comparison]:
    files, random = {f"{n:03}": folder / f"{n}.wav" for n in range(count)}, np.random.default_rng(0)
    for file in files.values():
        soundfile.write(file, random.normal(0, 0.05, rate * seconds), rate)
    write_table(folder / "wav.scp", {key: str(file) for key, file in files.items()})

    def dump(centroids: bool) -> Measured:
        extractor = SpectralFeatures(rate, _BINS, centroids, subtract_mean=False)
        extractor(np.zeros(rate, np.float32))  # loads the kernels
        return measure(
            lambda: write_archive(
                folder / "ours.scp", ((k, extractor(read_audio(x, rate))) for k, x in files.items())
            )
        )

    def centroids(file: Path) -> np.ndarray:
        size = 1 << (rate // 40).bit_length()
        return python_speech_features.ssc(soundfile.read(file)[0], rate, nfilt=_BINS, nfft=size)

    filterbanks = kaldi(
        *("compute-fbank-feats", "--dither=0", f"--num-mel-bins={_BINS}"),
        *(f"--sample-frequency={rate}", f"scp:{folder}/wav.scp"),
        f"ark,scp:{folder}/kaldi.ark,{folder}/kaldi.scp",
    )
    yield Comparison(f"filterbanks/{name}", "Kaldi", dump(False), filterbanks)
    more = measure(
        lambda: write_archive(folder / "ssc.scp", ((k, centroids(x)) for k, x in files.items()))
    )
    ours, peer = dump(True), "Kaldi with python_speech_features"
    # Its bands' edges are rounded to bins, so the tests compare centroids on the same bands.
    for key, theirs in read_archive(folder / "kaldi.scp").items():
        np.testing.assert_allclose(read_archive(folder / "ours.scp")[key][:, :_BINS], theirs, 1e-3)
    yield Comparison(f"centroids/{name}", peer, ours, filterbanks.then(more))
