"""An LF-MMI model folder as a function from samples to words, or to their times."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from espnet_ext.config import build
from espnet_ext.features.ivector import IVECTOR_FILE, IvectorExtractor
from espnet_ext.features.registry import read_features
from espnet_ext.lfmmi.frame_rate import frame_seconds
from espnet_ext.lfmmi.network import AcousticNetwork
from espnet_ext.lfmmi.rescoring import ChainDecoder
from espnet_ext.lfmmi.search import SearchOptions, WordDecoder
from espnet_ext.lfmmi.word_cues import ChainCues
from espnet_ext.lfmmi.word_times import WordTimer
from espnet_ext.scoring.confidence import CuedWord


class LfmmiTranscriber:
    def __init__(self, folder: Path, manifest: dict[str, Any], engine: str, device: str) -> None:
        self._folder, self._corpus = folder, manifest["corpus"]
        self._features = read_features(folder, device)
        self._network = AcousticNetwork.load(folder).to(device)
        has_ivectors = self._network.encoder.ivector_map is not None
        self._ivectors = IvectorExtractor.load(folder / IVECTOR_FILE) if has_ivectors else None
        self._search = build(SearchOptions, manifest["search"], folder)
        self._engine, self._device = engine, device
        self.frame_seconds = frame_seconds(self._features)
        self.sample_rate = self._features.sample_rate

    def words(self, recordings: Sequence[np.ndarray]) -> Iterator[list[str]]:
        return (self._decoder(*each, self._search) for each in self._scored(recordings))

    def cued_words(self, recordings: Sequence[np.ndarray]) -> Iterator[list[CuedWord]]:
        for frames, scores in self._scored(recordings):
            yield self._cues(scores, self._decoder(frames, scores, self._search), self._search)

    def scores(self, recordings: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
        return (scores for _, scores in self._scored(recordings))

    @cached_property
    def _graph(self) -> WordDecoder:
        return WordDecoder(self._folder, self._engine)

    @cached_property
    def _decoder(self) -> ChainDecoder:
        whisper = self._folder if self._search.rescore_weight else None
        return ChainDecoder(self._graph, whisper, self._device)

    @cached_property
    def _cues(self) -> ChainCues:
        return ChainCues(WordTimer(self._folder, self.frame_seconds), self._graph)

    def _scored(self, recordings: Sequence[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The features and the scores of each."""
        features = map(self._features, recordings)
        inputs = ((each, self._ivectors([each]) if self._ivectors else None) for each in features)
        return self._network.with_scores(inputs, self._corpus)
