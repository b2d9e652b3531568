"""A batch of utterances as one matrix without padding.

No work is spent on padding and batch norm never sees any, so a batch may mix any lengths.
"""

import torch
from torch import Tensor


class Packing:
    """Where the frames of utterances with (B,) `lengths` lie in an (N, ...) tensor."""

    def __init__(self, lengths: Tensor) -> None:
        self.lengths = lengths
        self.starts = lengths.cumsum(0) - lengths
        self.owner = torch.repeat_interleave(lengths)  # (N,) the utterance of each frame
        self.time = torch.arange(len(self.owner), device=lengths.device) - self.starts[self.owner]
        self._neighbours: dict[tuple[int, ...], Tensor] = {}

    def pack(self, padded: Tensor) -> Tensor:
        """(B, T, ...) -> (N, ...)."""
        return padded.flatten(0, 1).index_select(0, self.owner * padded.shape[1] + self.time)

    def pad(self, packed: Tensor) -> Tensor:
        """(N, ...) -> (B, T, ...), with zeros after each utterance."""
        shape = len(self.lengths), int(self.lengths.max())
        padded = packed.new_zeros(shape[0] * shape[1], *packed.shape[1:])
        return padded.index_copy_(0, self.owner * shape[1] + self.time, packed).unflatten(0, shape)

    def rows_at(self, owner: Tensor, times: Tensor) -> Tensor:
        """The rows of (M, K) `times` in (M,) utterances. Past an end, its frame is repeated."""
        last = self.lengths[owner, None] - 1
        return self.starts[owner, None] + times.clamp(min=0).minimum(last)

    def neighbours(self, *offsets: int) -> Tensor:
        """(N, K): the rows at `offsets` from each frame."""
        if offsets not in self._neighbours:
            times = self.time[:, None] + self.time.new_tensor(offsets)
            self._neighbours[offsets] = self.rows_at(self.owner, times)
        return self._neighbours[offsets]

    def strips(self, length: int) -> tuple[Tensor, Tensor]:
        """Cut the utterances into S strips, which a convolution of width 3 can take as a batch.

        Returns the (S, length + 2) rows that the strips read, and the (N,) place of each frame
        among the S * length outputs.
        """
        widened = Packing(self.lengths + 2 * (self.lengths > 0))
        rows = self.rows_at(widened.owner, widened.time[:, None] - 1)[:, 0]
        rows = torch.cat([rows, rows.new_zeros(-(len(rows) - 2) % length)])
        return rows.unfold(0, length + 2, length), widened.starts[self.owner] + self.time


def take(frames: Tensor, rows: Tensor) -> Tensor:
    """(N, ...) and (M, K) -> (M, K, ...)."""
    return frames.index_select(0, rows.flatten()).unflatten(0, rows.shape)


def valid_mask(lengths: Tensor, size: int) -> Tensor:
    """(B,) -> (B, size): true within each length. ESPnet's own takes a length of 0 as full."""
    return torch.arange(size, device=lengths.device) < lengths[:, None]
