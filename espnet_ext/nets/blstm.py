"""ESPnet's projected BLSTM encoder, with the same weights and a faster pass."""

from collections.abc import Sequence
from typing import Any

import torch
from espnet2.asr.encoder.rnn_encoder import RNNEncoder
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from espnet_ext.config import require
from espnet_ext.nets.packing import take, valid_mask
from espnet_ext.nets.products import linear


def run_blstm(lstm: nn.LSTM, frames: Tensor, lengths: Tensor) -> Tensor:
    """(T, B, D) -> (T, B, 2H). No frame depends on the padding, whose outputs mean nothing."""
    if frames.is_cuda:
        packed = pack_padded_sequence(frames, lengths.cpu(), enforce_sorted=False)
        return pad_packed_sequence(lstm(packed)[0], total_length=len(frames))[0]
    # On a CPU the backward pass of packed sequences grows with the square of the length.
    time, batch = torch.arange(len(frames))[:, None], torch.arange(len(lengths))
    mirrored = (lengths - 1 - time) % len(frames) * len(lengths) + batch
    start = [frames.new_zeros(1, len(lengths), lstm.hidden_size)] * 2

    def one_way(inputs: Tensor, weights: list[Any]) -> Tensor:
        keeps_workspace = torch.is_grad_enabled()
        return torch.lstm(inputs, start, weights, True, 1, 0.0, keeps_workspace, False, False)[0]

    for forward, backward in zip(lstm.all_weights[::2], lstm.all_weights[1::2], strict=True):
        reverse = one_way(take(frames.flatten(0, 1), mirrored), backward)
        frames = torch.cat([one_way(frames, forward), take(reverse.flatten(0, 1), mirrored)], 2)
    return frames


class BlstmEncoder(RNNEncoder):
    """BLSTM layers with a projection after each. Unlike ESPnet's, it drops out in training only.

    Args:
        hidden_size: of each direction.
        subsample: 2 for each layer that keeps every other frame. Further layers keep all.
    """

    is_exact_under_padding = True

    def __init__(
        self,
        input_size: int,
        num_layers: int = 3,
        hidden_size: int = 256,
        output_size: int = 512,
        dropout: float = 0.1,
        subsample: Sequence[int] = (2, 2),
    ) -> None:
        require(min(num_layers, hidden_size, output_size) > 0, "sizes must be positive")
        require(
            set(subsample) <= {1, 2} and len(subsample) <= num_layers,
            "subsample must list a 1 or a 2 for each layer",
        )
        require(0 <= dropout < 1, "dropout must be from 0 to 1")
        sizes = {"num_layers": num_layers, "hidden_size": hidden_size, "output_size": output_size}
        self.stock = "rnn", {**sizes, "subsample": list(subsample), "dropout": 0.0}
        super().__init__(input_size, **self.stock[1])
        self.dropout = dropout

    def forward(
        self, xs_pad: Tensor, ilens: Tensor, prev_states: Tensor | None = None
    ) -> tuple[Tensor, Tensor, None]:
        """(B, T, input_size) -> (B, T', output_size), and the lengths."""
        (layers,) = self.enc
        frames = xs_pad.transpose(0, 1).where(valid_mask(ilens, xs_pad.shape[1]).T[..., None], 0.0)
        for index, step in enumerate(layers.subsample[1:].tolist()):
            if index:
                frames = functional.dropout(frames, self.dropout, self.training).tanh()
            frames = run_blstm(getattr(layers, f"birnn{index}"), frames.contiguous(), ilens)
            projection = getattr(layers, f"bt{index}")
            frames = linear(frames[::step], projection.weight, projection.bias)
            ilens = (ilens + step - 1) // step
        valid = valid_mask(ilens, len(frames))[..., None]
        return frames.transpose(0, 1).where(valid, 0.0).contiguous(), ilens, None
