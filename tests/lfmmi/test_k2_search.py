"""Decoding through k2 against listing every path. This file also runs in the k2 environment."""

import numpy as np
import pytest

pytest.importorskip("k2", reason="k2 is not installed; tests/run.sh --k2 has it")

from espnet_ext.lfmmi.engines.k2_search import K2Search

# (source, target, pdf + 1, word, cost). Epsilon arcs carry words and costs, as back-off arcs do.
ARCS = [
    (0, 1, 1, 1, 0.5),
    (0, 2, 0, 0, 1.0),
    (1, 1, 2, 0, 0.1),
    (1, 2, 0, 2, 0.3),
    (1, 3, 3, 3, 0.2),
    (2, 3, 4, 0, 0.7),
    (2, 1, 3, 4, 0.4),
    (3, 3, 1, 0, 0.6),
    (3, 0, 0, 0, 0.2),
]
FINAL = {3: 0.3, 2: 1.5}


def paths(state, scores):
    if not len(scores) and state in FINAL:
        yield -FINAL[state], []
    for source, target, label, word, cost in ARCS:
        if source == state and (not label or len(scores)):
            gain = (scores[0, label - 1] if label else 0) - cost
            for total, words in paths(target, scores[1:] if label else scores):
                yield total + gain, [word] * (word > 0) + words


@pytest.mark.parametrize("seed", range(8))
def test_finds_the_best_word_sequence(seed):
    text = "\n".join(" ".join(map(str, row)) for row in [*ARCS, *FINAL.items()])
    scores = 2 * np.random.default_rng(seed).standard_normal((5, 4)).astype(np.float32)
    assert K2Search(text, 20)(scores, 50.0, 1000) == max(paths(0, scores))[1]
