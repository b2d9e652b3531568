"""One job's share of work that several do side by side."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Shard(NamedTuple):
    number: int  # from 1
    total: int

    def of[Item](self, items: Iterable[Item]) -> Iterator[Item]:
        return itertools.islice(items, self.number - 1, None, self.total)


WHOLE = Shard(1, 1)
