"""CTC prefix probabilities where CTC's units are letters, and the decoder's are longer."""

import itertools
import math

import numba
import numpy as np
import torch
from torch import Tensor

from espnet_ext.text.letters import LetterSpeller

_BLANK = 0


class LetterPrefixes:
    """What `CtcPrefixes` does, for tokens that add any number of letters. It runs on the CPU."""

    def __init__(self, log_probs: Tensor, lengths: Tensor, eos: int, speller: LetterSpeller):
        self._probs = log_probs.mT.double().exp().contiguous().numpy(force=True)  # (B, V, T)
        self._lengths, self._eos, self._advance = lengths.numpy(force=True), eos, speller.advance
        self._spelling = [[speller.start] for _ in lengths]
        # (B, K, 2, T + 1): the prefix has been emitted within so many frames, and the last of them
        # is a blank or a letter. They are relative to the prefix's probability.
        self._forward = np.zeros((len(lengths), 1, 2, self._probs.shape[2] + 1))
        self._forward[:, 0, 0, 0] = 1
        self._forward[:, 0, 0, 1:] = self._probs[:, _BLANK].cumprod(1)
        self._last = np.full((len(lengths), 1), _BLANK)

    def gains(self, tokens: Tensor) -> Tensor:
        """How each of the (B, K, C) `tokens` would change its prefix's log-probability."""
        spelt = [
            self._advance(state, token)[1]
            for states, rows in zip(self._spelling, tokens.tolist(), strict=True)
            for state, own in zip(states, rows, strict=True)
            for token in own
        ]
        gains = self._extended(spelt, tokens.shape[2], in_place=False)
        whole = self._forward[np.arange(len(tokens)), :, :, self._lengths].sum(2)
        on_ending = torch.tensor(whole).log()[..., None]
        return (
            torch.tensor(gains)
            .where(tokens.cpu() != self._eos, on_ending)
            .float()
            .to(tokens.device)
        )

    def extend(self, parents: Tensor, tokens: Tensor, gains: Tensor) -> None:
        """Prefix k becomes `parents[b, k]` followed by `tokens[b, k]`."""
        advanced = [
            [self._advance(states[parent], token) for parent, token in zip(*own, strict=True)]
            for states, *own in zip(self._spelling, parents.tolist(), tokens.tolist(), strict=True)
        ]
        self._spelling = [[state for state, _ in own] for own in advanced]
        places = np.arange(len(tokens))[:, None], parents.numpy(force=True)
        self._forward, self._last = self._forward[places], self._last[places]
        self._extended([letters for own in advanced for _, letters in own], 1, in_place=True)

    def keep(self, utterances: Tensor) -> None:
        kept = utterances.tolist()
        self._spelling = [self._spelling[index] for index in kept]
        for name in ("_probs", "_lengths", "_forward", "_last"):
            setattr(self, name, getattr(self, name)[kept])

    def _extended(self, spelt: list[tuple[int, ...]], count: int, in_place: bool) -> np.ndarray:
        letters = np.fromiter(itertools.chain.from_iterable(spelt), np.int64)
        ends = np.fromiter(map(len, spelt), np.int64).cumsum().reshape(*self._last.shape, count)
        return _extend(
            self._probs, self._lengths, self._forward, self._last, letters, ends, in_place
        )


@numba.njit(cache=True)
def _extend(
    probs: np.ndarray,
    lengths: np.ndarray,
    forward: np.ndarray,
    last: np.ndarray,
    letters: np.ndarray,
    ends: np.ndarray,
    in_place: bool,
) -> np.ndarray:
    """The (B, K, C) gains of the spellings that end at `ends` in `letters`."""
    gains, start = np.zeros(ends.shape), np.int64(0)
    for place in np.ndindex(ends.shape):
        utterance, prefix, _ = place
        own = forward[utterance, prefix] if in_place else forward[utterance, prefix].copy()
        previous = last[utterance, prefix]
        for letter in letters[start : ends[place]]:
            gain = _add_letter(own, probs[utterance], lengths[utterance], letter, previous)
            gains[place] += math.log(gain) if gain > 0 else -math.inf
            previous = letter
        start = np.int64(ends[place])
        if in_place:
            last[utterance, prefix] = previous
    return gains


@numba.njit(cache=True)
def _add_letter(
    forward: np.ndarray, probs: np.ndarray, frames: int, letter: int, previous: int
) -> float:
    """Extend a prefix's (2, T + 1) `forward` in place. Return the letter's probability after it."""
    total = after_blank = after_letter = 0.0
    for time in range(frames):
        # Between two equal letters there must be a blank.
        ready = forward[0, time] + (forward[1, time] if letter != previous else 0.0)
        forward[0, time], forward[1, time] = after_blank, after_letter
        total += ready * probs[letter, time]
        after_blank = (after_blank + after_letter) * probs[_BLANK, time]
        after_letter = (after_letter + ready) * probs[letter, time]
    forward[0, frames], forward[1, frames] = after_blank, after_letter
    if total < 1e-300:
        forward[:] = 0
        return 0.0
    forward *= 1 / total
    return total
