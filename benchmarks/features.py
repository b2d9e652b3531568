"""From WAV files to an archive of features, against Kaldi and python_speech_features.

The audio is noise, as nobody's work depends on it. Kaldi runs without dither, its fastest way.
"""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import python_speech_features
import soundfile

from benchmarks.comparison import Comparison, Row, attempt
from benchmarks.measure import Measured, measure
from benchmarks.peers import kaldi
from espnet_ext.data.archives import read_archive, write_archive
from espnet_ext.data.audio import read_audio
from espnet_ext.data.tables import write_table
from espnet_ext.features.kinds.fbank import FbankFeatures

_INPUTS = {"short": (8000, 2, 300), "long": (16000, 60, 20)}  # the rate, seconds and files
_BINS = 40


def compare() -> Iterator[Row]:
    for size, (rate, seconds, count) in _INPUTS.items():
        with tempfile.TemporaryDirectory() as folder:
            recordings = _Recordings(rate, seconds, count, Path(folder))
            yield attempt(f"filterbanks/{size}", recordings.filterbanks)
            yield attempt(f"centroids/{size}", recordings.centroids)


class _Recordings:
    def __init__(self, rate: int, seconds: int, count: int, folder: Path) -> None:
        self._rate, self._folder, random = rate, folder, np.random.default_rng(0)
        self._files = {f"{n:03}": folder / f"{n}.wav" for n in range(count)}
        for file in self._files.values():
            soundfile.write(file, random.normal(0, 0.05, rate * seconds), rate)
        write_table(folder / "wav.scp", {key: str(file) for key, file in self._files.items()})

    def filterbanks(self, name: str) -> Comparison:
        peer = self._dump_by_kaldi()
        return Comparison(name, "Kaldi", self._dump_and_check(centroids=False), peer)

    def centroids(self, name: str) -> Comparison:
        rate, size = self._rate, 1 << (self._rate // 40).bit_length()

        def theirs(file: Path) -> np.ndarray:
            return python_speech_features.ssc(soundfile.read(file)[0], rate, nfilt=_BINS, nfft=size)

        peer = self._dump_by_kaldi().then(self._dump("ssc.scp", theirs))
        ours = self._dump_and_check(centroids=True)
        return Comparison(name, "Kaldi with python_speech_features", ours, peer)

    def _dump_and_check(self, centroids: bool) -> Measured:
        extractor = FbankFeatures(self._rate, _BINS, centroids, subtract_mean=False)
        extractor(np.zeros(self._rate, np.float32))  # loads the kernels
        measured = self._dump("ours.scp", lambda file: extractor(read_audio(file, self._rate)))
        # The peer's centroids have band edges rounded to bins, so only the tests compare those.
        ours = read_archive(self._folder / "ours.scp")
        for key, theirs in read_archive(self._folder / "kaldi.scp").items():
            np.testing.assert_allclose(ours[key][:, :_BINS], theirs, 1e-3)
        return measured

    def _dump(self, archive: str, features_of: Callable[[Path], np.ndarray]) -> Measured:
        path, files = self._folder / archive, self._files.items()
        return measure(lambda: write_archive(path, ((k, features_of(file)) for k, file in files)))

    def _dump_by_kaldi(self) -> Measured:
        return kaldi(
            *("compute-fbank-feats", "--dither=0", f"--num-mel-bins={_BINS}"),
            *(f"--sample-frequency={self._rate}", f"scp:{self._folder}/wav.scp"),
            f"ark,scp:{self._folder}/kaldi.ark,{self._folder}/kaldi.scp",
        )
