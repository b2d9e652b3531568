"""Decoding through k2 against listing every path. This file also runs in the k2 environment."""

import numpy as np
import pytest

pytest.importorskip("k2", reason="k2 is not installed; tests/run.sh --k2 has it")

from espnet_ext.lfmmi.engines.k2_search import K2Search
from tests.lfmmi import truth


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("penalty", [0.0, 1.5])
def test_finds_the_best_word_sequence(seed, penalty):
    scores = 2 * np.random.default_rng(seed).standard_normal((5, 4)).astype(np.float32)
    words = K2Search(truth.TRANSDUCER_TEXT, 20)(scores, penalty, 50.0, 1000)
    assert words == max(truth.transducer_paths(0, scores, penalty))[1]
