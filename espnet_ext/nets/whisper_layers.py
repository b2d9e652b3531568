"""What Whisper's encoder and decoder share. Weights have the names that transformers gives them.

A batch is one (N, D) matrix of all its frames or tokens, so no work is spent on padding.
"""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from espnet_ext.config import require
from espnet_ext.nets.packed_attention import PackedAttention
from espnet_ext.nets.pretrained_linear import PretrainedLinear


class Attention(nn.Module):
    def __init__(self, size: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.q_proj, self.v_proj = PretrainedLinear(size, size), PretrainedLinear(size, size)
        self.k_proj = PretrainedLinear(size, size, bias=False)
        self.out_proj = PretrainedLinear(size, size)

    def forward(self, inputs: Tensor, source: Tensor, attend: PackedAttention) -> Tensor:
        """The (N, D) `inputs` attend to the (M, D) `source`."""
        projected = self.q_proj(inputs), self.k_proj(source), self.v_proj(source)
        attended = attend(*(each.unflatten(1, (self.heads, -1)) for each in projected))
        return self.out_proj(attended.flatten(1))

    def in_heads(self, projected: Tensor) -> Tensor:
        """(..., T, D) -> (..., heads, T, D / heads)."""
        return projected.unflatten(-1, (self.heads, -1)).transpose(-2, -3)


class Layer(nn.Module):
    """A decoder's layer also attends to the encoder's frames, between these two halves."""

    def __init__(self, size: int, heads: int, inner_size: int, dropout: float) -> None:
        super().__init__()
        self.self_attn_layer_norm, self.self_attn = nn.LayerNorm(size), Attention(size, heads)
        self.final_layer_norm, self.dropout = nn.LayerNorm(size), nn.Dropout(dropout)
        self.fc1, self.fc2 = PretrainedLinear(size, inner_size), PretrainedLinear(inner_size, size)

    def attend_to_itself(self, hidden: Tensor, attend: PackedAttention) -> Tensor:
        normed = in_autocast_precision(self.self_attn_layer_norm(hidden))
        return hidden + self.dropout(self.self_attn(normed, normed, attend))

    def feed_forward(self, hidden: Tensor) -> Tensor:
        inner = functional.gelu(self.fc1(self.final_layer_norm(hidden)))
        return hidden + self.dropout(self.fc2(inner))


def in_autocast_precision(inputs: Tensor) -> Tensor:
    """For the input of several products, each of which would convert it again."""
    device = inputs.device.type
    is_autocast = torch.is_autocast_enabled(device)
    return inputs.to(torch.get_autocast_dtype(device)) if is_autocast else inputs


def read_part(
    part: str, model: str, config: dict[str, Any] | None
) -> tuple[dict[str, Any], dict[str, Tensor] | None]:
    """The config and the weights of the encoder or decoder in the folder `model`.

    A saved network has a `config` instead, and its weights are loaded afterwards.
    """
    require(bool(model) != bool(config), "give `model`, the folder of a pretrained Whisper")
    if config:
        return config, None
    from espnet_ext.features.hub_models import read_whisper, whisper_config  # takes seconds

    whisper = read_whisper(Path(model), torch.float32)[0]
    return whisper_config(whisper), whisper.model.get_submodule(part).state_dict()


def fill(network: nn.Module, weights: dict[str, Tensor] | None) -> None:
    """Give memory to a network that was built on the meta device."""
    network.to_empty(device="cpu")
    if weights:
        network.load_state_dict(weights)
