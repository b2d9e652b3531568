"""The times of decoded words, and what tells the right ones from the wrong ones."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from espnet_ext.lfmmi.search import SearchOptions, WordDecoder
from espnet_ext.lfmmi.word_times import WordTimer
from espnet_ext.scoring.confidence import CuedWord, log_odds, right_words

_RIVALS = 100
_LM_WEIGHT_FACTORS = 0.5, 2, 3


class ChainCues:
    def __init__(self, timer: WordTimer, decoder: WordDecoder) -> None:
        self._timer, self._decoder = timer, decoder
        self._vocabulary = frozenset(decoder.words)

    def __call__(
        self, scores: np.ndarray, words: Sequence[str], options: SearchOptions
    ) -> list[CuedWord]:
        if not words:
            return []
        timed, cued = self._timer(scores, words), []
        posteriors = self._posteriors(scores, words, options)
        stabilities = self._stabilities(scores, words, options)
        for (span, own), posterior, stability in zip(timed, posteriors, stabilities, strict=True):
            cues = {
                "weakest_phone": log_odds(min((phone.confidence for phone in own), default=0)),
                "posterior": log_odds(posterior),
                "stability": stability,
                "is_spelt": float(span.label not in self._vocabulary),
                "phone_seconds": math.log((span.end - span.start + 0.01) / max(len(own), 1)),
            }
            cued.append(CuedWord(span, cues))
        return cued

    def _posteriors(
        self, scores: np.ndarray, words: Sequence[str], options: SearchOptions
    ) -> list[float]:
        """Each word's share of the probability of the best word sequences."""
        rivals, costs = self._decoder.nbest(scores, replace(options, nbest=_RIVALS))
        weights = np.exp(costs.min() - costs)
        return (weights @ _agreement(rivals, words) / weights.sum()).clip(0, 1).tolist()

    def _stabilities(
        self, scores: np.ndarray, words: Sequence[str], options: SearchOptions
    ) -> list[float]:
        """The share of searches with other LM weights that find each word too."""
        others = (replace(options, lm_weight=options.lm_weight * x) for x in _LM_WEIGHT_FACTORS)
        return _agreement([self._decoder(scores, each) for each in others], words).mean(0).tolist()


def _agreement(rivals: Sequence[list[str]], words: Sequence[str]) -> np.ndarray:
    """(rivals, words): 1 where a rival has the word in the same place."""
    return np.reshape(right_words(rivals, [words] * len(rivals)), (len(rivals), len(words)))
