"""A CTC branch on letters, beside a decoder whose tokens are Whisper's."""

import itertools

import torch
from espnet2.asr.ctc import CTC
from torch import Tensor, nn
from torch.nn import functional

from espnet_ext.attention.batches import padded, unpadded
from espnet_ext.features.precision import mixed_precision
from espnet_ext.text.whisper_tokens import WhisperTokenizer

_CONTEXT_FRAMES, _HIDDEN_SIZE = 5, 256


class LetterCtc(CTC):
    """It is given the decoder's tokens, as ESPnet's is, and spells them itself."""

    def __init__(self, tokenizer: WhisperTokenizer, input_size: int) -> None:
        super().__init__(len(tokenizer.speller.letters), input_size)
        self.tokenizer = tokenizer
        self.ctc_lo = _Head(input_size, len(tokenizer.speller.letters))

    def forward(self, hs_pad: Tensor, hlens: Tensor, ys_pad: Tensor, ys_lens: Tensor) -> Tensor:
        return super().forward(hs_pad, hlens, *self.targets(ys_pad, ys_lens))

    def targets(self, tokens: Tensor, counts: Tensor) -> tuple[Tensor, Tensor]:
        """(B, L) tokens -> (B, L') letters, and their counts."""
        spelt = (self.tokenizer.ctc_units(own.tolist()) for own in unpadded(tokens.cpu(), counts))
        letters = [torch.tensor([*itertools.chain(*own)], dtype=torch.long) for own in spelt]
        return padded(letters, tokens.device)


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
