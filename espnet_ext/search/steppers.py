"""Attention decoders as the search drives them: a token at a time, K hypotheses an utterance."""

from collections.abc import Callable
from typing import Any, Protocol

import torch
from espnet2.asr.decoder.abs_decoder import AbsDecoder
from espnet2.asr.decoder.rnn_decoder import RNNDecoder
from espnet2.asr.decoder.transformer_decoder import TransformerDecoder
from torch import Tensor, nn
from torch.nn import functional

from espnet_ext.nets.attention_lstm import AttentionLstm
from espnet_ext.nets.berard import BerardDecoder, BerardRecurrence
from espnet_ext.nets.lstm_decoder import logits_of, recurrence_of
from espnet_ext.nets.packing import valid_mask
from espnet_ext.nets.products import wide_products
from espnet_ext.nets.whisper_decoder import WhisperDecoder
from espnet_ext.search.whisper_stepper import WhisperStepper


class Stepper(Protocol):
    def logits(self, prefixes: Tensor) -> Tensor:
        """(B * K, L) prefixes, each one token longer than at the last call -> (B * K, V)."""

    def continue_from(self, rows: Tensor) -> None:
        """The next call's prefixes extend these rows of the last."""

    def keep(self, utterances: Tensor) -> None:
        """Forget the memory of all other utterances."""


def stepper_for(decoder: AbsDecoder, memory: Tensor, lengths: Tensor) -> Stepper:
    if hasattr(decoder, "stepper"):  # one that is not ESPnet's brings its own
        return decoder.stepper(memory, lengths)
    if isinstance(decoder, WhisperDecoder):
        return WhisperStepper(decoder, memory, lengths)
    if isinstance(decoder, BerardDecoder):
        return _LstmStepper(
            BerardRecurrence(decoder, memory, lengths), decoder.embed, decoder.logits
        )
    if isinstance(decoder, RNNDecoder) and decoder.dtype == "lstm":
        if type(decoder.att_list[0]).__name__ in ("AttAdd", "AttLoc"):
            lstm = recurrence_of(decoder, memory, lengths)
            return _LstmStepper(lstm, decoder.embed, lambda *x: logits_of(decoder, *x[:2]))
    elif type(decoder) is TransformerDecoder:
        layer = decoder.decoders[0]
        is_plain = layer.normalize_before and not layer.concat_after
        if is_plain and isinstance(decoder.embed[0], nn.Embedding):
            return _TransformerStepper(decoder, memory, lengths)
    return _WholePrefixStepper(decoder, memory, lengths)


class _LstmStepper(Stepper):
    """`output` turns the top state, the context and the embedded token into logits."""

    def __init__(
        self,
        lstm: AttentionLstm | BerardRecurrence,
        embed: nn.Embedding,
        output: Callable[..., Tensor],
    ) -> None:
        self._lstm, self._embed, self._output = lstm, embed, output
        self._state = lstm.start()
        self._token_gates = lstm.input_gates(embed.weight)

    def logits(self, prefixes: Tensor) -> Tensor:
        tokens = prefixes[:, -1]
        self._state = self._lstm.step(self._state, self._token_gates[tokens])
        return self._output(self._state.hidden[-1], self._state.context, self._embed(tokens))

    def continue_from(self, rows: Tensor) -> None:
        self._state = self._state.rows(rows)

    def keep(self, utterances: Tensor) -> None:
        self._lstm.attention.keep(utterances)


class _TransformerStepper(Stepper):
    """Keeps all keys and values, which ESPnet computes again at each step."""

    def __init__(self, decoder: TransformerDecoder, memory: Tensor, lengths: Tensor) -> None:
        self._decoder, self._valid = decoder, valid_mask(lengths, memory.shape[1])[:, None, None]
        self._memory = [_keys_and_values(layer.src_attn, memory) for layer in decoder.decoders]
        self._past = [
            _keys_and_values(layer.self_attn, memory[:, :0]) for layer in decoder.decoders
        ]

    @wide_products()
    def logits(self, prefixes: Tensor) -> Tensor:
        hidden = self._decoder.embed(prefixes)[:, -1:]
        for index, layer in enumerate(self._decoder.decoders):
            normed = layer.norm1(hidden)
            past = torch.cat([self._past[index], _keys_and_values(layer.self_attn, normed)], 3)
            self._past[index] = past
            hidden = hidden + _attend(layer.self_attn, normed, past)
            # An utterance's hypotheses query its memory together, so that is never copied.
            queries = layer.norm2(hidden).view(len(self._valid), -1, hidden.shape[2])
            attended = _attend(layer.src_attn, queries, self._memory[index], self._valid)
            hidden = hidden + attended.view_as(hidden)
            hidden = hidden + layer.feed_forward(layer.norm3(hidden))
        return self._decoder.output_layer(self._decoder.after_norm(hidden[:, 0]))

    def continue_from(self, rows: Tensor) -> None:
        self._past = [past.index_select(0, rows) for past in self._past]

    def keep(self, utterances: Tensor) -> None:
        self._memory = [memory[utterances] for memory in self._memory]
        self._valid = self._valid[utterances]


def _heads(attention: Any, projected: Tensor) -> Tensor:
    return projected.unflatten(2, (attention.h, -1)).transpose(1, 2)


def _keys_and_values(attention: Any, inputs: Tensor) -> Tensor:
    """(B, T, D) -> (B, 2, heads, T, D / heads)."""
    keys = attention.k_norm(_heads(attention, attention.linear_k(inputs)))
    return torch.stack([keys, _heads(attention, attention.linear_v(inputs))], 1)


def _attend(attention: Any, inputs: Tensor, known: Tensor, valid: Tensor | None = None) -> Tensor:
    queries = attention.q_norm(_heads(attention, attention.linear_q(inputs)))
    attended = functional.scaled_dot_product_attention(queries, known[:, 0], known[:, 1], valid)
    return attention.linear_out(attended.transpose(1, 2).flatten(2))


class _WholePrefixStepper(Stepper):
    """For any other decoder. The time grows with the square of the transcript's length."""

    def __init__(self, decoder: AbsDecoder, memory: Tensor, lengths: Tensor) -> None:
        self._decoder, self._memory, self._lengths = decoder, memory, lengths

    def logits(self, prefixes: Tensor) -> Tensor:
        beam = len(prefixes) // len(self._lengths)
        memory = self._memory[:, : self._lengths.max()].repeat_interleave(beam, 0)
        prefix_lengths = prefixes.new_full((len(prefixes),), prefixes.shape[1])
        lengths = self._lengths.repeat_interleave(beam)
        return self._decoder(memory, lengths, prefixes, prefix_lengths)[0][:, -1]

    def continue_from(self, rows: Tensor) -> None:
        pass  # the prefixes are its only state

    def keep(self, utterances: Tensor) -> None:
        self._memory, self._lengths = self._memory[utterances], self._lengths[utterances]
