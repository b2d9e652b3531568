"""Choosing among the graph's best word sequences with the help of Whisper's decoder."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from espnet_ext.features.kinds.encoder import MAX_PIECE_FRAMES, EncoderFeatures
from espnet_ext.lfmmi.search import SearchOptions, WordDecoder


class Candidates(NamedTuple):
    """For one piece of an utterance."""

    words: list[list[str]]
    costs: np.ndarray
    log_probs: np.ndarray  # by Whisper


def best_words(pieces: list[Candidates], weight: float) -> list[str]:
    return [w for x in pieces for w in x.words[int((x.costs - weight * x.log_probs).argmin())]]


class ChainDecoder:
    """The graph search, followed by rescoring if there is a `folder` with Whisper's decoder."""

    def __init__(self, decoder: WordDecoder, folder: Path | None, device: str = "cpu") -> None:
        self.decoder, self.can_rescore = decoder, folder is not None
        if folder:
            from espnet_ext.nets.whisper_rescorer import TranscriptScorer  # takes seconds

            self._whisper = TranscriptScorer(folder, device)

    def __call__(self, frames: np.ndarray, scores: np.ndarray, options: SearchOptions) -> list[str]:
        if not options.rescore_weight:
            return self.decoder(scores, options)
        return best_words(self.candidates(frames, scores, options), options.rescore_weight)

    def candidates(
        self, frames: np.ndarray, scores: np.ndarray, options: SearchOptions
    ) -> list[Candidates]:
        """A short list covers only a sentence or two, so a long utterance is cut at pauses."""
        found, start = [], 0
        for piece in EncoderFeatures.pieces(torch.tensor(frames), MAX_PIECE_FRAMES):
            words, costs = self.decoder.nbest(scores[start : start + len(piece)], options)
            log_probs = self._whisper(piece, words) if len(words) > 1 else np.zeros(1)
            found.append(Candidates(words, costs, log_probs))
            start += len(piece)
        return found
