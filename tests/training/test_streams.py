from dataclasses import dataclass

import pytest

from espnet_ext.training.streams import ZippedIterFactory


@dataclass
class Numbers:
    """Like ESPnet's factory with shuffle_within_batch, it does not give what it is asked for."""

    count: int

    def build_iter(self, epoch, shuffle):
        return [([str(n)], {"x": n, "x_lengths": 1}) for n in range(self.count)]


@pytest.mark.parametrize(("others", "expected"), [(2, [0, 1, 0]), (3, [0, 1, 2]), (4, [0, 1, 2])])
def test_the_first_stream_decides_the_length(others, expected):
    epoch = ZippedIterFactory(Numbers(3), Numbers(others), {"x": "y"}).build_iter(1)
    assert len(epoch) == 3
    assert [(batch["x"], batch["y"]) for _, batch in epoch] == list(enumerate(expected))
