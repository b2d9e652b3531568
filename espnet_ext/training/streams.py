"""Two streams of data in each batch."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from espnet2.iterators.abs_iter_factory import AbsIterFactory
from torch import Tensor

Batch = tuple[list[str], dict[str, Tensor]]


@dataclass
class _Epoch:
    batches: Iterable[Batch]
    size: int

    def __iter__(self) -> Iterator[Batch]:
        return iter(self.batches)

    def __len__(self) -> int:
        return self.size


@dataclass
class ZippedIterFactory(AbsIterFactory):
    """Each batch of `first` is joined by one of `second`, which goes on where the last epoch ended.

    Attributes:
        names: what the inputs of `second` are called in the joint batch.
        transform: is given the batches of an epoch as they are drawn.
    """

    first: Any
    second: Any
    names: Mapping[str, str]
    transform: Callable[[Iterable[Batch]], Iterable[Batch]] = iter

    def build_iter(self, epoch: int, shuffle: bool | None = None) -> _Epoch:
        first = self.first.build_iter(epoch, shuffle)
        self.second.num_iters_per_epoch = len(first)
        second = self.second.build_iter(epoch, shuffle)
        return _Epoch(self.transform(self._joined(first, second)), len(first))

    def _joined(self, first: Iterable[Batch], second: Iterable[Batch]) -> Iterator[Batch]:
        # With shuffle_within_batch, ESPnet gives a few batches more or fewer than it is asked for.
        endless = itertools.chain.from_iterable(itertools.repeat(second))
        for (keys, batch), (_, other) in zip(first, endless, strict=False):
            for old, new in self.names.items():
                if old in other:
                    batch[new], batch[f"{new}_lengths"] = other[old], other[f"{old}_lengths"]
            yield keys, batch
