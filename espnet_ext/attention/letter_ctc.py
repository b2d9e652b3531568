"""A CTC branch on letters, beside a decoder whose tokens are Whisper's."""

import itertools
from collections.abc import Iterable

import torch
from espnet2.asr.ctc import CTC
from torch import Tensor, nn
from torch.nn import functional

from espnet_ext.attention.batches import padded, unpadded
from espnet_ext.features.precision import mixed_precision
from espnet_ext.text.whisper_tokens import WhisperTokenizer

_CONTEXT_FRAMES, _HIDDEN_SIZE = 5, 256
_MOST_GUIDED_BATCHES, _MOST_GUIDED_SHARE, _GUIDE_WEIGHT = 40, 1 / 6, 0.1
# As shares of the utterance: the silence at each end, and how far a letter may be from its place.
_EDGE, _BLUR, _BLANK_NEARNESS = 0.12, 0.06, 0.5


class LetterCtc(CTC):
    """It is given the decoder's tokens, as ESPnet's is, and spells them itself."""

    guided_batches: Tensor | None

    def __init__(self, tokenizer: WhisperTokenizer, input_size: int) -> None:
        super().__init__(len(tokenizer.speller.letters), input_size)
        self.tokenizer = tokenizer
        self.ctc_lo = _Head(input_size, len(tokenizer.speller.letters))
        self.register_buffer("guided_batches", None)  # those still to come, kept in checkpoints
        self._added_frames = 0

    def forward(self, hs_pad: Tensor, hlens: Tensor, ys_pad: Tensor, ys_lens: Tensor) -> Tensor:
        letters = self.targets(ys_pad, ys_lens)
        if self.training and self.guided_batches:
            self.guided_batches -= 1
            return self._guided_loss(hs_pad.detach(), hlens, unpadded(*letters))
        return super().forward(hs_pad, hlens, *letters)

    def guide(self, updates: int, added_frames: int) -> None:
        """Begin a training of so many `updates` by teaching roughly where each letter is.

        Every frame of Whisper's knows of the whole utterance. From a random start, CTC can settle
        on writing all letters at its ends, or on the space in place of the blank.
        """
        self.guided_batches = torch.tensor(
            min(int(_MOST_GUIDED_SHARE * updates), _MOST_GUIDED_BATCHES)
        )
        self._added_frames = added_frames

    def targets(self, tokens: Tensor, counts: Tensor) -> tuple[Tensor, Tensor]:
        """(B, L) tokens -> (B, L') letters, and their counts."""
        spelt = (self.tokenizer.ctc_units(own.tolist()) for own in unpadded(tokens.cpu(), counts))
        letters = [torch.tensor([*itertools.chain(*own)], dtype=torch.long) for own in spelt]
        return padded(letters, tokens.device)

    def _guided_loss(self, memory: Tensor, lengths: Tensor, texts: Iterable[Tensor]) -> Tensor:
        """The cross-entropy with letters that are spread evenly over the utterance, and blurred."""
        log_probs, losses = unpadded(self.log_softmax(memory), lengths), []
        for own, letters in zip(log_probs, texts, strict=True):
            heard = len(own) - self._added_frames
            times = (torch.arange(heard, device=own.device) / heard - _EDGE) / (1 - 2 * _EDGE)
            places = (torch.arange(len(letters), device=own.device) + 0.5) / len(letters)
            nearness = torch.exp(-(((times[:, None] - places) / _BLUR) ** 2) / 2)
            wanted = torch.zeros_like(own)
            wanted[:heard].index_add_(1, letters, nearness.to(own.dtype))
            wanted[:, 0] = _BLANK_NEARNESS
            losses.append(-(wanted / wanted.sum(1, keepdim=True) * own).sum())
        return _GUIDE_WEIGHT * torch.stack(losses).mean()


class _Head(nn.Linear):
    """A single frame of Whisper's does not show where a letter begins, so this reads several."""

    def __init__(self, input_size: int, letters: int) -> None:
        super().__init__(_HIDDEN_SIZE, letters)
        self.context = nn.Conv1d(input_size, _HIDDEN_SIZE, _CONTEXT_FRAMES, padding="same")

    def forward(self, input: Tensor) -> Tensor:  # noqa: A002
        """(B, T, D), padded with zeros -> (B, T, letters)."""
        with mixed_precision(input.device.type):
            hidden = functional.gelu(self.context(input.mT)).mT
        return super().forward(hidden.float())
