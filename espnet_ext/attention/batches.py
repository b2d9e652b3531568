"""Batching utterances of similar length, so that a network reads many in bounded memory."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

WINDOW_FRAMES = 300_000  # of a stream at a time: enough to be worth sorting by length


def by_length(
    lengths: Sequence[int],
    device: torch.device,
    least: int = 1,
    cpu_frames: int = 12_000,
    gpu_frames: int = 100_000,
) -> Iterator[list[int]]:
    """Batches of indices, limited by their padded frames. Lengths below `least` are left out."""
    budget = gpu_frames if device.type == "cuda" else cpu_frames
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    order = [index for index in order if lengths[index] >= least]
    start = 0
    while start < len(order):
        size = max(budget // lengths[order[start]], 1)
        yield order[start : start + size]
        start += size


def padded(tensors: Sequence[Tensor], device: torch.device, fill: int = 0) -> tuple[Tensor, Tensor]:
    """One (B, T, ...) tensor, and the (B,) lengths."""
    lengths = torch.tensor([len(each) for each in tensors], device=device)
    return pad_sequence(list(tensors), True, fill).to(device), lengths


def unpadded(batch: Tensor, lengths: Tensor) -> list[Tensor]:
    return [each[:length] for each, length in zip(batch, lengths.tolist(), strict=True)]
