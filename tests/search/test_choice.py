"""The choice among search options on the dev set."""

import pytest

from espnet_ext.attention.decode import AttentionDecodeConfig, chosen_search
from espnet_ext.search.beam import BeamOptions

RATES = {BeamOptions(5, 0.0): 20.0, BeamOptions(5, 0.3): 17.0, BeamOptions(5, 0.5): 16.0}


@pytest.mark.parametrize(
    ("dev_words", "least_gain", "weight"), [(50, 1, 0), (400, 1, 0.3), (9000, 1, 0.5), (50, 0, 0.5)]
)
def test_a_higher_ctc_weight_must_win_by_more_than_chance(dev_words, least_gain, weight):
    config = AttentionDecodeConfig(least_gain=least_gain)
    assert chosen_search(RATES, dev_words, config).ctc_weight == weight
