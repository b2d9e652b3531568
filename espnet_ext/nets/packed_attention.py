"""Attention within each utterance of a batch that is one matrix without padding."""

import torch
from torch import Tensor
from torch.nn import functional

from espnet_ext.nets.packing import Packing, take


class PackedAttention:
    """Each utterance's queries attend to its own keys. One of these serves all layers.

    Args:
        bias: (B, L, T) or (B, 1, T), added to the scores. It is -inf past an utterance's keys.
    """

    def __init__(self, queries: Packing, keys: Packing, bias: Tensor) -> None:
        self._bias, self._lengths = bias, (queries.lengths.tolist(), keys.lengths.tolist())
        self._rows = _padded_rows(queries), _padded_rows(keys)
        self._places = queries.owner * max(self._lengths[0]) + queries.time

    def __call__(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """(N, heads, D) queries, and (M, heads, D) keys and values -> (N, heads, D)."""
        attend = self.one_by_one if queries.is_cpu else self.all_at_once
        return attend(queries, keys, values)

    def one_by_one(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """On a CPU, the backward pass of torch's fused attention takes up to twice as long."""
        lengths, source_lengths = self._lengths
        parts = queries.split(lengths), keys.split(source_lengths), values.split(source_lengths)
        attended = []
        for bias, own_queries, own_keys, own_values in zip(self._bias, *parts, strict=True):
            scores = torch.baddbmm(
                bias[: len(own_queries), : len(own_keys)],
                own_queries.transpose(0, 1),
                own_keys.permute(1, 2, 0),
                alpha=keys.shape[2] ** -0.5,
            )
            attended.append((scores.softmax(2) @ own_values.transpose(0, 1)).transpose(0, 1))
        return torch.cat(attended)

    def all_at_once(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """On a GPU, padding costs less than starting kernels for each utterance."""
        query_rows, key_rows = self._rows
        attended = functional.scaled_dot_product_attention(
            take(queries, query_rows).transpose(1, 2),
            take(keys, key_rows).transpose(1, 2),
            take(values, key_rows).transpose(1, 2),
            self._bias[:, None],
        )
        return attended.transpose(1, 2).flatten(0, 1).index_select(0, self._places)


def _padded_rows(packing: Packing) -> Tensor:
    lengths = packing.lengths
    times = torch.arange(int(lengths.max()), device=lengths.device).expand(len(lengths), -1)
    return packing.rows_at(torch.arange(len(lengths), device=lengths.device), times)
