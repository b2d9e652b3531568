"""The CNN-TDNN-F encoder."""

from collections.abc import Sequence

import torch
from espnet2.asr.encoder.abs_encoder import AbsEncoder
from torch import Tensor, nn

from espnet_ext.config import require
from espnet_ext.features.kinds.encoder import evened_out
from espnet_ext.nets import SUBSAMPLING
from espnet_ext.nets.dropout import dropout
from espnet_ext.nets.packing import Packing, take
from espnet_ext.nets.products import Linear
from espnet_ext.nets.relu_norm import ReluNorm
from espnet_ext.nets.tdnnf import TdnnfLayer

_STRIP_FRAMES = 64  # a strip's maps stay in the cache


class _ConvLayer(nn.Module):
    def __init__(self, in_channels: int, channels: int, height_stride: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(in_channels, channels, 3, (1, height_stride), (0, 1))
        self.norm = ReluNorm(channels)

    def forward(self, maps: Tensor, rows: Tensor, kept: Tensor | None = None) -> Tensor:
        """(N, H, C) -> (M, H', C'). `rows` and `kept` are as from `Packing.strips`."""
        output = self.conv(take(maps, rows).permute(0, 3, 1, 2)).permute(0, 2, 3, 1).flatten(0, 1)
        if kept is not None:
            output = output.index_select(0, kept)
        return self.norm(output.flatten(1)).view(output.shape)


class CnnTdnnfEncoder(AbsEncoder):
    """3x3 convolutions, then factorised TDNN layers, with one output for every third frame.

    Args:
        input_size: feature maps of `num_bins` side by side, then `ivector_size` more columns.
        ivector_maps: the i-vector is mapped linearly to this many further feature maps.
        cnn_channels, cnn_height_strides: one entry for each convolution. Without any, as on a
            pretrained encoder's output, every frame is kept.
        full_rate_layers: how many convolutions run before the frame rate is divided by three.
        tdnnf_strides: one entry for each TDNN-F layer, in output frames; 0 sees no context.
        input_dropout: ordinary dropout of the input, for wide features.
    """

    is_exact_under_padding = True

    def __init__(
        self,
        input_size: int,
        num_bins: int | None = None,
        ivector_size: int = 0,
        ivector_maps: int = 5,
        cnn_channels: Sequence[int] = (48, 48, 64, 64, 64, 128),
        cnn_height_strides: Sequence[int] = (1, 1, 2, 1, 2, 2),
        full_rate_layers: int = 5,
        width: int = 768,
        bottleneck: int = 96,
        tdnnf_strides: Sequence[int] = (0, 1, 1, 1, 1, 1, 1),
        dropout: float = 0.1,
        input_dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.spectral_size = input_size - ivector_size
        self.num_bins = height = num_bins or self.spectral_size
        self.full_rate_layers, self.width = full_rate_layers, width
        require(self.spectral_size % height == 0, "the input size must be a multiple of num_bins")
        require(
            len(cnn_channels) == len(cnn_height_strides)
            and (not cnn_channels or len(cnn_channels) > full_rate_layers >= 0),
            "cnn_channels and cnn_height_strides need equally many entries, "
            "and more than full_rate_layers",
        )
        for rate in (dropout, input_dropout):
            require(0 <= rate <= 0.5, "dropout must be from 0 to 0.5")
        self.subsampling, self.input_dropout = SUBSAMPLING if cnn_channels else 1, input_dropout
        self.input_norm = nn.BatchNorm1d(self.spectral_size, affine=False)
        self.ivector_map = Linear(ivector_size, ivector_maps * height) if ivector_size else None
        channels = self.spectral_size // height + (ivector_maps if ivector_size else 0)
        self.convs = nn.ModuleList()
        for out_channels, stride in zip(cnn_channels, cnn_height_strides, strict=True):
            self.convs.append(_ConvLayer(channels, out_channels, stride))
            channels, height = out_channels, -(-height // stride)
        self.project = Linear(channels * height, width)
        self.project_norm = ReluNorm(width)
        self.tdnnfs = nn.ModuleList(
            TdnnfLayer(width, bottleneck, stride, dropout) for stride in tdnnf_strides
        )
        self.context = len(cnn_channels) + sum(tdnnf_strides)  # each side, in output frames

    def output_size(self) -> int:
        return self.width

    def forward(
        self, xs_pad: Tensor, ilens: Tensor, prev_states: Tensor | None = None
    ) -> tuple[Tensor, Tensor, None]:
        """(B, T, input_size) -> (B, ceil(T / 3), width), and the lengths."""
        packing = Packing(ilens)
        frames, packing = self.encode_packed(packing.pack(xs_pad), packing)
        return packing.pad(frames), packing.lengths, None

    def encode_packed(self, frames: Tensor, packing: Packing) -> tuple[Tensor, Packing]:
        """(N, input_size) -> (about N / 3, width), and where each utterance lies in that."""
        maps = self._input_maps(frames)
        for index, conv in enumerate(self.convs):
            if index == self.full_rate_layers:
                rows, packing = self._subsample(packing)
                maps = conv(maps, rows)
            else:
                maps = conv(maps, *packing.strips(_STRIP_FRAMES))
        frames = self.project_norm(self.project(maps.flatten(1)))
        for layer in self.tdnnfs:
            frames = layer(frames, packing)
        return frames, packing

    def _input_maps(self, frames: Tensor) -> Tensor:
        columns = frames[:, : self.spectral_size].contiguous()
        columns = self.input_norm(columns if self.convs else evened_out(columns))
        if self.training and self.input_dropout:
            columns = dropout(columns, self.input_dropout)
        if self.ivector_map is not None:
            columns = torch.cat([columns, self.ivector_map(frames[:, self.spectral_size :])], 1)
        return columns.unflatten(1, (-1, self.num_bins)).transpose(1, 2).contiguous()

    def _subsample(self, packing: Packing) -> tuple[Tensor, Packing]:
        output = Packing((packing.lengths + SUBSAMPLING - 1) // SUBSAMPLING)
        first = output.time * SUBSAMPLING
        if self.training:  # each utterance is seen at all three phases, as in Kaldi
            first = first + torch.randint_like(output.lengths, -1, 2)[output.owner]
        times = first[:, None] + torch.arange(3, device=first.device)
        return packing.rows_at(output.owner, times), output
