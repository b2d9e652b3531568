"""What engines take and return."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor


class Scores(NamedTuple):
    """Utterance b is `rows[starts[b] : starts[b] + lengths[b]]`, so padding is optional."""

    rows: Tensor  # (N, P) float32 or float64, contiguous, detached
    starts: Tensor  # (B,) on the CPU
    lengths: Tensor  # (B,) on the CPU

    def spans(self) -> list[slice]:
        return list(map(slice, self.starts.tolist(), (self.starts + self.lengths).tolist()))

    def select(self, chosen: Tensor) -> Scores:
        return Scores(self.rows, self.starts[chosen], self.lengths[chosen])

    def owners(self) -> Tensor:
        """(N,) the utterance of each row, on the CPU; B for padding."""
        owners = np.full(len(self.rows), len(self.lengths))
        for index, span in enumerate(self.spans()):
            owners[span] = index
        return torch.from_numpy(owners)

    def utterance_sums(self, values: Tensor) -> Tensor:
        """(N,) -> (B,)."""
        sums = values.new_zeros(len(self.lengths) + 1)
        return sums.index_add_(0, self.owners().to(values.device), values)[:-1]

    def with_nans(self, totals: Tensor) -> Tensor:
        """A kernel's comparisons skip a NaN score, which must not pass for a merely low one."""
        is_sound = self.utterance_sums(self.rows.amax(1).double()) < np.inf
        return torch.where(is_sound, totals, totals * np.nan)


class GraphTables(NamedTuple):
    """One graph for each utterance: `Graph.table`s, padded as ESPnet's loader pads them."""

    tables: Tensor  # (B, R, 4)
    lengths: Tensor  # (B,)


class Posteriors(NamedTuple):
    log_likelihood: Tensor  # (B,) float64; -inf where no path fits the utterance
    occupancy: Tensor  # (N, P), its gradient; 0 in padding and where no path fits
