"""ESPnet's attention LSTM decoder, with the same weights and a faster pass."""

from typing import Literal

import torch
from espnet2.asr.decoder.rnn_decoder import RNNDecoder
from torch import Tensor

from espnet_ext.config import require
from espnet_ext.nets.attention_lstm import Attention, AttentionLstm
from espnet_ext.nets.packing import valid_mask


class AttentionLstmDecoder(RNNDecoder):
    """LSTM layers that read the last token and the attention's context.

    Args:
        attention: `add` is Bahdanau's. `location` also sees the last step's weights, through
            `location_channels` filters that reach `location_reach` frames to each side.
        context_residual: the output layer reads the context too.
    """

    def __init__(
        self,
        vocab_size: int,
        encoder_output_size: int,
        num_layers: int = 1,
        hidden_size: int = 512,
        dropout: float = 0.1,
        context_residual: bool = True,
        attention: Literal["add", "location"] = "add",
        attention_size: int = 256,
        location_channels: int = 10,
        location_reach: int = 15,
    ) -> None:
        require(min(num_layers, hidden_size, attention_size) > 0, "sizes must be positive")
        require(0 <= dropout < 1, "dropout must be from 0 to 1")
        settings = {
            "num_layers": num_layers,
            "hidden_size": hidden_size,
            "dropout": float(dropout),
            "context_residual": context_residual,
            "att_conf": {
                "atype": attention,
                "adim": attention_size,
                "aconv_chans": location_channels,
                "aconv_filts": location_reach,
            },
        }
        self.stock = "rnn", settings
        super().__init__(vocab_size, encoder_output_size, **settings)

    def forward(
        self, hs_pad: Tensor, hlens: Tensor, ys_in_pad: Tensor, ys_in_lens: Tensor
    ) -> tuple[Tensor, Tensor]:
        """(B, T, D) memory and (B, L) tokens -> (B, L, V) logits, and their lengths."""
        lstm = recurrence_of(self, hs_pad, hlens, ys_in_pad.shape[1])
        hidden, contexts, _ = lstm.teacher_forced(self.dropout_emb(self.embed(ys_in_pad.T)))
        logits = logits_of(self, hidden, contexts)
        return logits.where(valid_mask(ys_in_lens, logits.shape[1])[..., None], 0.0), ys_in_lens


def recurrence_of(
    decoder: RNNDecoder, memory: Tensor, lengths: Tensor, steps: int = 0
) -> AttentionLstm:
    attention = Attention(decoder.att_list[0], memory, lengths, steps)
    return AttentionLstm(
        attention, list(decoder.decoder), steps, dropout=decoder.dropout, training=decoder.training
    )


def logits_of(decoder: RNNDecoder, hidden: Tensor, context: Tensor) -> Tensor:
    hidden = decoder.dropout_dec[-1](hidden)
    return decoder.output(torch.cat([hidden, context], -1) if decoder.context_residual else hidden)
