"""A trained model folder as a function from audio to text."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from espnet_ext.config import build, require
from espnet_ext.data.audio import read_audio, resample
from espnet_ext.features.ivector import IVECTOR_FILE, IvectorExtractor
from espnet_ext.features.spectral import SpectralFeatures
from espnet_ext.files import read_json
from espnet_ext.lfmmi.align import Aligner, Alignment
from espnet_ext.lfmmi.model_folder import read_manifest
from espnet_ext.lfmmi.network import AcousticNetwork
from espnet_ext.lfmmi.search import SearchOptions, WordDecoder
from espnet_ext.lfmmi.units import Units
from espnet_ext.text.lexicon import Lexicon
from espnet_ext.text.normalize import split_words

Audio = str | os.PathLike[str] | np.ndarray | torch.Tensor
_MIN_SECONDS = 0.1


@dataclass(frozen=True)
class Transcript:
    words: list[str]

    @property
    def text(self) -> str:
        return " ".join(self.words)


class Recognizer:
    """Transcribes and aligns audio with a model folder that stage 12 exported.

    Args:
        engine: "native" or "k2".
        lexicon: more pronunciations for `align`. They replace the model's for the same word.

    Example:
        Recognizer("work/lfmmi/exp/mono/asterisk_fr/model")("call.wav").text
    """

    def __init__(
        self,
        model_dir: str | os.PathLike[str],
        engine: str = "native",
        lexicon: str | os.PathLike[str] | None = None,
    ) -> None:
        self._directory = folder = Path(model_dir)
        manifest = read_manifest(folder)
        self._corpus, self._extra_lexicon = manifest["corpus"], lexicon
        self._features = build(SpectralFeatures, read_json(folder / "features.json"), folder)
        self._network = AcousticNetwork.load(folder)
        has_ivectors = self._network.encoder.ivector_map is not None
        self._ivectors = IvectorExtractor.load(folder / IVECTOR_FILE) if has_ivectors else None
        self._search = build(SearchOptions, manifest["search"], folder)
        self._decoder = WordDecoder(folder, engine)

    @property
    def sample_rate(self) -> int:
        return self._features.sample_rate

    def __call__(self, audio: Audio, sample_rate: int | None = None) -> Transcript:
        """`audio` is a file, or (N,) or (N, channels) samples: floats in [-1, 1], or int16.

        `sample_rate` is that of the samples, and defaults to the model's.
        """
        return Transcript(self._decoder(self._scores(audio, sample_rate), self._search))

    def align(self, audio: Audio, text: str, sample_rate: int | None = None) -> Alignment:
        """The times and confidences of the words of `text`, and of their phones."""
        return self._aligner(self._scores(audio, sample_rate), split_words(text))

    @cached_property
    def _aligner(self) -> Aligner:
        own = self._directory / "lexicon.txt"  # a model of letters has none
        lexicon = Lexicon.read(own) if own.exists() else Lexicon()
        if self._extra_lexicon:
            lexicon = lexicon.overridden_by(Lexicon.read(Path(self._extra_lexicon)))
        return Aligner(Units.read(self._directory / "units.json"), lexicon)

    def _scores(self, audio: Audio, sample_rate: int | None) -> np.ndarray:
        samples = self._samples(audio, sample_rate or self.sample_rate)
        require(bool(np.isfinite(samples).all()), "the audio has samples that are not numbers")
        features = self._features(
            samples if len(samples) >= _MIN_SECONDS * self.sample_rate else samples[:0]
        )
        ivector = self._ivectors([features]) if self._ivectors else None
        return next(self._network.scores([(features, ivector)], self._corpus))

    def _samples(self, audio: Audio, sample_rate: int) -> np.ndarray:
        if isinstance(audio, str | os.PathLike):
            return read_audio(Path(audio), self.sample_rate)
        samples = audio.numpy(force=True) if isinstance(audio, torch.Tensor) else np.asarray(audio)
        require(samples.dtype == np.int16 or samples.dtype.kind == "f", "give floats or int16")
        samples = samples.astype(np.float32) / (32768 if samples.dtype == np.int16 else 1)
        if samples.ndim == 2:  # soundfile puts channels last, torchaudio first
            samples = (
                samples.mean(int(np.argmin(samples.shape))) if samples.size else samples.ravel()
            )
        require(samples.ndim == 1, f"expected the samples of one recording, got {samples.shape}")
        return resample(samples, sample_rate, self.sample_rate)
