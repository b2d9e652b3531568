"""An attention model folder as a function from samples to words."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from espnet_ext.attention.network import AsrNetwork
from espnet_ext.attention.word_times import word_spans
from espnet_ext.config import build
from espnet_ext.data.time_marks import Span
from espnet_ext.search.beam import BeamOptions


class AttentionTranscriber:
    def __init__(self, folder: Path, manifest: dict[str, Any], device: str) -> None:
        self._network = AsrNetwork.load(folder, device)
        self._search = build(BeamOptions, manifest["search"], folder)
        if self._search.lm_weight:
            self._network.use_lm(folder / "lm.arpa")
        self.sample_rate = self._network.features.sample_rate

    def words(self, recordings: Sequence[np.ndarray]) -> Iterator[list[str]]:
        features = map(self._network.features, recordings)
        return map(str.split, self._network.transcribe(features, self._search))

    def spans(self, recordings: Sequence[np.ndarray]) -> Iterator[list[Span]]:
        network = self._network
        found = network.search(map(network.features, recordings), self._search)
        for samples, pieces in zip(recordings, found, strict=True):
            spans, offset, clock = [], 0, network.features.clock(samples)
            for frames, hypothesis in pieces:
                for span in word_spans(network.model, network.tokenizer, frames, hypothesis):
                    times = clock(offset + span.start, "right"), clock(offset + span.end, "left")
                    spans.append(Span(span.label, *times, span.confidence))
                offset += len(frames)
            yield spans
