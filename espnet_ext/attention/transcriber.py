"""An attention model folder as a function from samples to words."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from espnet_ext.attention.network import AsrNetwork
from espnet_ext.attention.recognize import MIN_FRAMES
from espnet_ext.attention.word_times import ctc_log_probs, cued_words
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
        self.tokenizer, self.has_ctc = self._network.tokenizer, bool(self._network.model.ctc)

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

    def ctc_frames(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The CTC branch's (T, units) log-probabilities, and the (T, 2) seconds of each frame."""
        features, model = self._network.features, self._network.model
        frames = torch.tensor(features(samples))
        if len(frames) < MIN_FRAMES:
            return np.zeros((0, model.ctc.ctc_lo.out_features), np.float32), np.zeros((0, 2))
        log_probs, clock = ctc_log_probs(model, frames), features.clock(samples)
        count = len(log_probs) - getattr(model.encoder, "added_frames", 0)
        edges = itertools.pairwise(np.linspace(0, len(frames), count + 1))
        times = np.array([(clock(start, "right"), clock(end, "left")) for start, end in edges])
        # The silence that an encoder adds may hold the last letter, so it stays, and takes no time.
        added = np.full((len(log_probs) - count, 2), times[-1, 1])
        return log_probs, np.vstack([times, added])

    @cached_property
    def _vocabulary(self) -> frozenset[str]:
        return frozenset(arpa_words(self._arpa) if self._arpa.exists() else ())
