"""The upper layers of a pretrained speech encoder, which train with the recogniser."""

from typing import Any

import torch
from espnet2.asr.preencoder.abs_preencoder import AbsPreEncoder
from torch import Tensor, nn
from torch.nn import functional

from espnet_ext.features.precision import mixed_precision
from espnet_ext.features.pretrained import evened_out
from espnet_ext.nets.packing import Packing


class TunedLayers(nn.Module):
    def __init__(
        self, count: int, size: int, heads: int, inner_size: int, norm_first: bool
    ) -> None:
        super().__init__()
        options = {"batch_first": True, "norm_first": norm_first}
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(size, heads, inner_size, 0.0, "gelu", **options)  # type: ignore[arg-type]
            for _ in range(count)
        )

    def forward(self, frames: Tensor, packing: Packing) -> Tensor:
        """(N, size) -> the same. torch's own pass would spend most of its time on padding."""
        lengths = packing.lengths.tolist()
        with mixed_precision(frames.device.type):
            for layer in self.layers:
                frames = _through(layer, frames, lengths)
        return frames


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
