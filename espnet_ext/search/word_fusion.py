"""A word LM in a search over letters or pieces, with look-ahead (Hori et al., 2018)."""

import math
from collections import defaultdict
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from espnet_ext.text.ngram import BEGIN, END, BackoffLm, Ngram
from espnet_ext.text.tokens import EOS, Tokenizer

# A word that the LM lacks. The decoder knows about spelling, so a letter costs little.
_NEW_WORD, _NEW_LETTER = math.log(1e-2), -1.0
_CACHED = 1 << 18
# The finished words that matter, the letters of the next, and the bytes of an unfinished letter.
State = tuple[Ngram, str, bytes]


class WordFusion:
    """Over a hypothesis, the gains sum to its log-probability. Any word remains possible."""

    def __init__(self, lm: BackoffLm, tokenizer: Tokenizer) -> None:
        self._lm, self._spell, self._eos = lm, tokenizer.spell, tokenizer.tokens.index(EOS)
        self.words = frozenset(lm.words)
        masses: dict[str, float] = defaultdict(float)
        for word in lm.words:
            probability = math.exp(lm.log_probability((), word))
            for end in range(1, len(word) + 1):
                masses[word[:end]] += probability
        self._prefixes = {letters: math.log(mass) for letters, mass in masses.items() if mass}
        self.start: State = (BEGIN,), "", b""
        self.advance = lru_cache(_CACHED)(self._advance)

    def _advance(self, state: State, token: int) -> tuple[State, float]:
        """The next state, and the gain."""
        history, letters, unfinished = state
        unfinished, text = self._spell(unfinished, token)
        gain = -self._ahead(letters)
        *words, letters = (letters + (" " if token == self._eos else text)).split(" ")
        for word in filter(None, words):
            gain += self._or_new(self._lm.log_probability(history, word), word)
            history = self._lm.after(history, word)
        if token == self._eos:
            gain += max(self._lm.log_probability(history, END), self._or_new(-math.inf, END))
        return (history, letters, unfinished), gain + self._ahead(letters)

    def _ahead(self, letters: str) -> float:
        return self._or_new(self._prefixes.get(letters, -math.inf), letters) if letters else 0.0

    @staticmethod
    def _or_new(log_probability: float, letters: str) -> float:
        return float(np.logaddexp(log_probability, _NEW_WORD + _NEW_LETTER * len(letters)))


class FusedBeams:
    """The LM's state for each of the (B, K) hypotheses of one search."""

    def __init__(self, fusion: WordFusion, utterances: int) -> None:
        self._advance, self._states = fusion.advance, [[fusion.start] for _ in range(utterances)]

    def gains(self, tokens: Tensor) -> Tensor:
        """(B, K, C) candidates -> (B, K, C)."""
        gains = [
            [[self._advance(state, each)[1] for each in own] for state, own in zip(states, rows)]
            for states, rows in zip(self._states, tokens.tolist(), strict=True)
        ]
        return torch.tensor(gains, device=tokens.device)

    def extend(self, parents: Tensor, tokens: Tensor) -> None:
        self._states = [
            [self._advance(states[parent], token)[0] for parent, token in zip(*own, strict=True)]
            for states, *own in zip(self._states, parents.tolist(), tokens.tolist(), strict=True)
        ]

    def keep(self, utterances: Tensor) -> None:
        self._states = [self._states[index] for index in utterances.tolist()]
