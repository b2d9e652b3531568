"""Whisper's decoder, a token at a time."""

import torch
from torch import Tensor
from torch.nn import functional

from espnet_ext.features.precision import mixed_precision
from espnet_ext.nets.whisper_decoder import WhisperDecoder
from espnet_ext.nets.whisper_layers import Attention, in_autocast_precision


class WhisperStepper:
    """A `Stepper` that keeps all keys and values."""

    def __init__(self, decoder: WhisperDecoder, memory: Tensor, lengths: Tensor) -> None:
        self._decoder = decoder
        with mixed_precision(memory.device.type):
            memory = in_autocast_precision(memory)
            self._memory = [_keys_and_values(x.encoder_attn, memory) for x in decoder.layers]
        self._counts = decoder.log_counts(lengths)[:, None, None].to(memory)
        self._past = [each[:, :, :, :0] for each in self._memory]

    def logits(self, prefixes: Tensor) -> Tensor:
        decoder, done = self._decoder, self._past[0].shape[3]
        tokens = prefixes[:, -1:] if done else decoder.prompt.expand(len(prefixes), -1)
        positions = torch.arange(done, done + tokens.shape[1], device=tokens.device)
        hidden = decoder.embedded(tokens, positions)
        with mixed_precision(hidden.device.type):
            for index, layer in enumerate(decoder.layers):
                normed = in_autocast_precision(layer.self_attn_layer_norm(hidden))
                past = torch.cat([self._past[index], _keys_and_values(layer.self_attn, normed)], 3)
                self._past[index] = past
                hidden = hidden + _attend(layer.self_attn, normed, past, is_causal=not done)
                # An utterance's hypotheses query its memory together, so that is never copied.
                queries = layer.encoder_attn_layer_norm(hidden)
                queries = queries.view(len(self._counts), -1, hidden.shape[2])
                attended = _attend(layer.encoder_attn, queries, self._memory[index], self._counts)
                hidden = layer.feed_forward(hidden + attended.view_as(hidden))
        return decoder.output(hidden[:, -1])

    def continue_from(self, rows: Tensor) -> None:
        self._past = [past.index_select(0, rows) for past in self._past]

    def keep(self, utterances: Tensor) -> None:
        self._memory = [memory[utterances] for memory in self._memory]
        self._counts = self._counts[utterances]


def _keys_and_values(attention: Attention, inputs: Tensor) -> Tensor:
    """(B, T, D) -> (B, 2, heads, T, D / heads)."""
    both = attention.k_proj(inputs), attention.v_proj(inputs)
    return torch.stack([attention.in_heads(each) for each in both], 1)


def _attend(
    attention: Attention,
    inputs: Tensor,
    known: Tensor,
    bias: Tensor | None = None,
    is_causal: bool = False,
) -> Tensor:
    queries = attention.in_heads(attention.q_proj(inputs))
    attended = functional.scaled_dot_product_attention(
        queries, known[:, 0], known[:, 1], bias, is_causal=is_causal
    )
    return attention.out_proj(attended.transpose(1, 2).flatten(2))
