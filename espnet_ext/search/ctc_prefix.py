"""CTC prefix probabilities (Watanabe et al., 2017) for a batch of beams, without a loop in time."""

import torch
from torch import Tensor
from torch.nn import functional

from espnet_ext.nets.packing import valid_mask

_BLANK = 0
_IMPOSSIBLE = -1e10  # finite, so that differences stay numbers


class CtcPrefixes:
    """Follows K prefixes for each of B utterances with (B, T, V) CTC log-probabilities."""

    def __init__(self, log_probs: Tensor, lengths: Tensor, eos: int) -> None:
        self._log_probs, self._lengths, self._eos = log_probs.mT.contiguous(), lengths, eos
        self._padding = ~valid_mask(lengths, log_probs.shape[1])[:, None]
        # Sums over time cancel below, so they need double precision.
        self._blanks = functional.pad(log_probs[:, None, :, _BLANK].double().cumsum(2), (1, 0))
        # (B, K, T + 1): the prefix has been emitted within so many frames, and the last is a blank.
        self._after_blank = self._after_any = self._blanks
        self._last = lengths.new_full((len(lengths), 1), eos)
        self._scores = log_probs.new_zeros(len(lengths), 1)

    def gains(self, tokens: Tensor) -> Tensor:
        """How each of the (B, K, C) `tokens` would change its prefix's log-probability."""
        emitted = self._columns(tokens.flatten(1)).unflatten(1, tokens.shape[1:])
        after_blank, after_any = (
            each[..., :-1].float().masked_fill(self._padding, _IMPOSSIBLE)[:, :, None]
            for each in (self._after_blank, self._after_any)
        )
        repeats = tokens == self._last[..., None]
        scores = _log_sum(after_blank.where(repeats[..., None], after_any).add_(emitted))
        ends = self._lengths[:, None, None].expand(-1, tokens.shape[1], 1)
        scores = scores.where(tokens != self._eos, self._after_any.gather(2, ends).float())
        scores = scores.masked_fill(tokens == _BLANK, _IMPOSSIBLE)
        return (scores - self._scores[..., None]).masked_fill(scores < _IMPOSSIBLE / 2, -torch.inf)

    def extend(self, parents: Tensor, tokens: Tensor, gains: Tensor) -> None:
        """Prefix k becomes `parents[b, k]` followed by `tokens[b, k]`."""
        batch = torch.arange(len(tokens), device=tokens.device)[:, None]
        repeats = (tokens == self._last[batch, parents])[..., None]
        before = self._after_blank[batch, parents].where(repeats, self._after_any[batch, parents])
        held = functional.pad(self._columns(tokens).double().cumsum(2), (1, 0))
        after_token = _entered_and_held(before, held)
        self._after_blank = _entered_and_held(after_token, self._blanks)
        self._after_any = torch.logaddexp(after_token, self._after_blank)
        self._scores = (self._scores[batch, parents] + gains).clamp(min=_IMPOSSIBLE)
        self._last = tokens

    def keep(self, utterances: Tensor) -> None:
        for name, value in vars(self).items():
            if isinstance(value, Tensor):
                setattr(self, name, value[utterances])

    def _columns(self, tokens: Tensor) -> Tensor:
        return self._log_probs[torch.arange(len(tokens), device=tokens.device)[:, None], tokens]


def _log_sum(terms: Tensor) -> Tensor:
    """Over the last axis, in place. torch's own is slow where the exponential underflows."""
    peak = terms.amax(-1, keepdim=True)
    return terms.sub_(peak).clamp_(min=-60).exp_().sum(-1).log_() + peak[..., 0]


def _entered_and_held(before: Tensor, held: Tensor) -> Tensor:
    """Solve r[t] = (r[t - 1] + before[t - 1]) p[t] in logs, where `held` is the sum of log p."""
    later = held[..., 1:] + (before - held)[..., :-1].logcumsumexp(2)
    return functional.pad(later, (1, 0), value=_IMPOSSIBLE)
