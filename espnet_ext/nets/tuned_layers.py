"""The upper layers of a pretrained speech encoder, which train with the recogniser."""

from typing import Any

import torch
from espnet2.asr.preencoder.abs_preencoder import AbsPreEncoder
from torch import Tensor, nn
from torch.nn import functional

from espnet_ext.features.kinds.encoder import NORM_EPS, evened_out
from espnet_ext.features.precision import mixed_precision
from espnet_ext.nets.packing import Packing


class TunedLayers(nn.Module):
    """With an `adapter_size`, each layer ends in an adapter, as MMS's do."""

    def __init__(
        self,
        count: int,
        size: int,
        heads: int,
        inner_size: int,
        norm_first: bool,
        norm_eps: float = NORM_EPS,
        adapter_size: int | None = None,
    ) -> None:
        super().__init__()
        options = {"batch_first": True, "norm_first": norm_first, "layer_norm_eps": norm_eps}
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(size, heads, inner_size, 0.0, "gelu", **options)  # type: ignore[arg-type]
            for _ in range(count)
        )
        if adapter_size:
            for layer in self.layers:
                layer.adapter = _Adapter(size, adapter_size)

    def forward(self, frames: Tensor, packing: Packing) -> Tensor:
        """(N, size) -> the same. torch's own pass would spend most of its time on padding."""
        lengths = packing.lengths.tolist()
        with mixed_precision(frames.device.type):
            for layer in self.layers:
                frames = _through(layer, frames, lengths)
                if adapter := getattr(layer, "adapter", None):
                    frames = frames + adapter(frames)
        return frames


class _Adapter(nn.Module):
    """Its parts have the names that transformers gives them."""

    def __init__(self, size: int, inner_size: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(size)
        self.linear_1, self.linear_2 = nn.Linear(size, inner_size), nn.Linear(inner_size, size)

    def forward(self, frames: Tensor) -> Tensor:
        return self.linear_2(functional.relu(self.linear_1(self.norm(frames))))


def _through(layer: Any, frames: Tensor, lengths: list[int]) -> Tensor:
    if layer.norm_first:
        frames = frames + _attended(layer.self_attn, layer.norm1(frames), lengths)
        return frames + layer._ff_block(layer.norm2(frames))
    frames = layer.norm1(frames + _attended(layer.self_attn, frames, lengths))
    return layer.norm2(frames + layer._ff_block(frames))


def _attended(attention: nn.MultiheadAttention, frames: Tensor, lengths: list[int]) -> Tensor:
    projected = functional.linear(frames, attention.in_proj_weight, attention.in_proj_bias)
    heads = projected.unflatten(1, (3, 1, attention.num_heads, -1)).permute(1, 2, 3, 0, 4)
    own = [functional.scaled_dot_product_attention(*each) for each in heads.split(lengths, 3)]
    return attention.out_proj(torch.cat(own, 2)[0].transpose(0, 1).flatten(1))


class PretrainedInput(AbsPreEncoder):
    """For attention models: any tuned layers, then norms over each frame and each unit."""

    def __init__(self, size: int, tuned: TunedLayers | None) -> None:
        super().__init__()
        self.tuned, self.norm = tuned, nn.BatchNorm1d(size, affine=False)

    def output_size(self) -> int:
        return self.norm.num_features

    def forward(self, frames: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        packing = Packing(lengths.to(frames.device))
        frames = packing.pack(frames)
        frames = self.tuned(frames, packing) if self.tuned else frames
        return packing.pad(self.norm(evened_out(frames))), lengths
