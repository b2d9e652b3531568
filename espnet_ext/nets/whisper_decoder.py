"""Whisper's decoder as one of ESPnet's, for the frames of `UnpaddedEncoder`."""

from typing import Any

import torch
from espnet2.asr.decoder.abs_decoder import AbsDecoder
from espnet2.legacy.nets.scorer_interface import BatchScorerInterface
from torch import Tensor, nn
from torch.nn import functional

from espnet_ext.config import require
from espnet_ext.errors import InputError, unknown_name
from espnet_ext.features.precision import mixed_precision
from espnet_ext.nets import whisper_padding
from espnet_ext.nets.packed_attention import PackedAttention
from espnet_ext.nets.packing import Packing
from espnet_ext.nets.pretrained_linear import ConvertedWeight, freeze_layers
from espnet_ext.nets.whisper_layers import (
    Attention,
    Layer,
    fill,
    in_autocast_precision,
    read_part,
)


class DecoderLayer(Layer):
    def __init__(self, size: int, heads: int, inner_size: int, dropout: float) -> None:
        super().__init__(size, heads, inner_size, dropout)
        self.encoder_attn_layer_norm, self.encoder_attn = nn.LayerNorm(size), Attention(size, heads)

    def forward(
        self, hidden: Tensor, to_itself: PackedAttention, memory: Tensor, to_memory: PackedAttention
    ) -> Tensor:
        hidden = self.attend_to_itself(hidden, to_itself)
        normed = self.encoder_attn_layer_norm(hidden)
        hidden = hidden + self.dropout(self.encoder_attn(normed, memory, to_memory))
        return self.feed_forward(hidden)


class WhisperDecoder(AbsDecoder, BatchScorerInterface):
    """`decoder: hf_whisper`. Its tokens are Whisper's; those after the end of text may be left out.

    ESPnet starts each text with one token. Here Whisper's prompt takes the place of that token.

    Args:
        model: the folder of a Whisper in Hugging Face's format.
        language: one of Whisper's codes. For a language that it lacks, any will do.
        frozen_layers: so many of the first layers are not trained.
        lora_rank: above 0, the other layers' matrices learn only through LoRA.
        config: stands for `model` in a saved network.
    """

    prompt: Tensor

    def __init__(
        self,
        vocab_size: int,
        encoder_output_size: int,
        model: str = "",
        language: str = "en",
        frozen_layers: int = 0,
        lora_rank: int = 0,
        dropout: float = 0.0,
        config: dict[str, Any] | None = None,
    ) -> None:
        super().__init__()
        config, weights = read_part("decoder", model, config)
        self.config = config
        size, self.vocab_size = config["d_model"], vocab_size
        require(encoder_output_size == size, f"this Whisper needs an encoder of size {size}")
        require(
            config["eos_token_id"] < vocab_size <= config["vocab_size"],
            f"the token list has {vocab_size} entries, and is not this Whisper's",
        )
        if language not in config["prompts"]:
            raise InputError(unknown_name("language", language, config["prompts"]))
        sizes = size, config["decoder_attention_heads"], config["decoder_ffn_dim"]
        with torch.device("meta"):
            self.embed_tokens = nn.Embedding(config["vocab_size"], size)
            self.embed_positions = nn.Embedding(config["max_target_positions"], size)
            self.layers: Any = nn.ModuleList(
                DecoderLayer(*sizes, dropout) for _ in range(config["decoder_layers"])
            )
            self.layer_norm = nn.LayerNorm(size)
        fill(self, weights)
        self.register_buffer("prompt", torch.tensor(config["prompts"][language]), persistent=False)
        self.max_tokens = config["max_target_positions"] - len(self.prompt)
        # Training sees few of the tokens, and would teach the output never to give the others.
        self.embed_tokens.requires_grad_(False)
        self.embed_positions.requires_grad_(False)
        freeze_layers(self.layers, frozen_layers, lora_rank)
        self._converted, self._window = ConvertedWeight(), config["max_source_positions"]

    def forward(
        self, hs_pad: Tensor, hlens: Tensor, ys_in_pad: Tensor, ys_in_lens: Tensor
    ) -> tuple[Tensor, Tensor]:
        """(B, T, D) frames and (B, L) tokens -> (B, L, V) logits of the token after each."""
        packed = self.output(self.states(hs_pad, hlens, ys_in_pad, ys_in_lens))
        logits = Packing(ys_in_lens.to(packed.device)).pad(packed.float())
        return functional.pad(logits, (0, 0, 0, ys_in_pad.shape[1] - logits.shape[1])), ys_in_lens

    def states(self, memory: Tensor, frames: Tensor, tokens: Tensor, counts: Tensor) -> Tensor:
        """The (N, D) state after each token, for `output`, without padding."""
        added = len(self.prompt) - 1
        packing = Packing(counts.to(tokens.device) + added)
        prompted = torch.cat([self.prompt.expand(len(tokens), -1), tokens[:, 1:]], 1)
        hidden = self.embedded(packing.pack(prompted), packing.time)
        heard, longest = Packing(frames.to(memory.device)), int(packing.lengths.max())
        with mixed_precision(memory.device.type):
            memory = in_autocast_precision(heard.pack(memory))
            future = memory.new_full((longest, longest), -torch.inf).triu(1)
            to_itself = PackedAttention(packing, packing, future.expand(len(tokens), -1, -1))
            log_counts = self.log_counts(heard.lengths)[:, None].to(memory)
            to_memory = PackedAttention(packing, heard, log_counts)
            for layer in self.layers:
                hidden = layer(hidden, to_itself, memory, to_memory)
        return hidden[packing.time >= added]

    def log_counts(self, frames: Tensor) -> Tensor:
        return whisper_padding.log_counts(frames, self._window)

    def embedded(self, tokens: Tensor, positions: Tensor) -> Tensor:
        last = self.embed_positions.num_embeddings - 1
        return self.embed_tokens(tokens) + self.embed_positions(positions.clamp(max=last))

    def output(self, states: Tensor) -> Tensor:
        with mixed_precision(states.device.type):
            weight = self._converted(self.embed_tokens.weight)[: self.vocab_size]
            return functional.linear(self.layer_norm(states), weight)

    def batch_score(self, ys: Tensor, states: list[Any], xs: Tensor) -> tuple[Tensor, list[Any]]:
        """For stock ESPnet's search. Ours keeps the keys and values, and is much faster."""
        frames, counts = (torch.full((len(ys),), each.shape[1]) for each in (xs, ys))
        last = self.states(xs, frames, ys, counts).unflatten(0, ys.shape)[:, -1]
        return self.output(last).float().log_softmax(1), states
