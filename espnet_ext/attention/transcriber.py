"""An attention model folder as a function from samples to words."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from espnet_ext.attention.network import AsrNetwork
from espnet_ext.attention.word_times import cued_words
from espnet_ext.config import build
from espnet_ext.scoring.confidence import CuedWord
from espnet_ext.search.beam import BeamOptions
from espnet_ext.text.ngram import arpa_words


class AttentionTranscriber:
    def __init__(self, folder: Path, manifest: dict[str, Any], device: str) -> None:
        self._network = AsrNetwork.load(folder, device)
        self._search = build(BeamOptions, manifest["search"], folder)
        self._arpa = folder / "lm.arpa"
        if self._search.lm_weight:
            self._network.use_lm(self._arpa)
        self.sample_rate = self._network.features.sample_rate

    def words(self, recordings: Sequence[np.ndarray]) -> Iterator[list[str]]:
        features = map(self._network.features, recordings)
        return map(str.split, self._network.transcribe(features, self._search))

    def cued_words(self, recordings: Sequence[np.ndarray]) -> Iterator[list[CuedWord]]:
        network = self._network
        found = network.search(map(network.features, recordings), self._search)
        for samples, pieces in zip(recordings, found, strict=True):
            words, clock = [], network.features.clock(samples)
            for span, cues in cued_words(network, pieces, self._vocabulary):
                span = span._replace(start=clock(span.start, "right"), end=clock(span.end, "left"))
                words.append(CuedWord(span, cues))
            yield words

    @cached_property
    def _vocabulary(self) -> frozenset[str]:
        return frozenset(arpa_words(self._arpa) if self._arpa.exists() else ())
