"""Telling ESPnet's preprocessing which epoch it is."""

from dataclasses import dataclass
from typing import Any

from espnet2.iterators.abs_iter_factory import AbsIterFactory


@dataclass
class EpochAwareIterFactory(AbsIterFactory):
    """Sets `epoch` on the dataset's preprocessing, before the loader's workers get their copies."""

    stock: Any

    def build_iter(self, epoch: int, shuffle: bool | None = None) -> Any:
        self.stock.dataset.preprocess.epoch = epoch
        return self.stock.build_iter(epoch, shuffle)
