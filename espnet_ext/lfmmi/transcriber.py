"""An LF-MMI model folder as a function from samples to words, or to their times."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from espnet_ext.config import build
from espnet_ext.features.ivector import IVECTOR_FILE, IvectorExtractor
from espnet_ext.features.registry import read_features
from espnet_ext.lfmmi.align import Aligner, Alignment
from espnet_ext.lfmmi.frame_rate import frame_seconds
from espnet_ext.lfmmi.network import AcousticNetwork
from espnet_ext.lfmmi.rescoring import ChainDecoder
from espnet_ext.lfmmi.search import SearchOptions, WordDecoder
from espnet_ext.lfmmi.word_cues import ChainCues
from espnet_ext.scoring.confidence import CuedWord


class LfmmiTranscriber:
    def __init__(
        self, folder: Path, manifest: dict[str, Any], engine: str, lexicon: Path | None, device: str
    ) -> None:
        self._folder, self._corpus, self._extra_lexicon = folder, manifest["corpus"], lexicon
        self._features = read_features(folder, device)
        self._network = AcousticNetwork.load(folder).to(device)
        has_ivectors = self._network.encoder.ivector_map is not None
        self._ivectors = IvectorExtractor.load(folder / IVECTOR_FILE) if has_ivectors else None
        self._search = build(SearchOptions, manifest["search"], folder)
        self._graph, self._device = WordDecoder(folder, engine), device
        self.sample_rate = self._features.sample_rate

    def words(self, recordings: Sequence[np.ndarray]) -> Iterator[list[str]]:
        return (self._decoder(*each, self._search) for each in self._scored(recordings))

    def cued_words(self, recordings: Sequence[np.ndarray]) -> Iterator[list[CuedWord]]:
        for frames, scores in self._scored(recordings):
            yield self._cues(scores, self._decoder(frames, scores, self._search), self._search)

    def align(self, samples: np.ndarray, text: str) -> Alignment:
        return self._aligner(next(self._scored([samples]))[1], text)

    @cached_property
    def _decoder(self) -> ChainDecoder:
        whisper = self._folder if self._search.rescore_weight else None
        return ChainDecoder(self._graph, whisper, self._device)

    @cached_property
    def _aligner(self) -> Aligner:
        return Aligner.of(self._folder, frame_seconds(self._features), self._extra_lexicon)

    @cached_property
    def _cues(self) -> ChainCues:
        return ChainCues(self._aligner, self._graph)

    def _scored(self, recordings: Sequence[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The features and the scores of each."""
        features = map(self._features, recordings)
        inputs = ((each, self._ivectors([each]) if self._ivectors else None) for each in features)
        return self._network.with_scores(inputs, self._corpus)
