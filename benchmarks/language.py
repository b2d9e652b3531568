"""A made-up language, so that benchmarks build real graphs without any corpus."""

import numpy as np

from espnet_ext.lfmmi.lang import GraphCompiler, LangConfig
from espnet_ext.text.lexicon import Lexicon

GRAPH_SIZES = {
    "small": (
        300,
        LangConfig(min_biphone_count=50, phone_lm_order=3, phone_lm_extra_histories=200),
    ),
    "large": (2500, LangConfig(min_biphone_count=100, phone_lm_extra_histories=2000)),
}


def make_language(size: str) -> tuple[GraphCompiler, list[list[str]]]:
    """A compiler for Zipf-distributed words of 40 phones, and the sentences it was fitted to."""
    count, config = GRAPH_SIZES[size]
    random = np.random.default_rng(0)

    def zipf(kinds: int, draws: int) -> list[int]:
        weights = 1 / np.arange(1, kinds + 1)
        return random.choice(kinds, draws, p=weights / weights.sum()).tolist()

    entries = {
        f"w{word}": [tuple(f"p{phone}" for phone in zipf(40, int(random.integers(2, 7))))]
        for word in range(count // 2)
    }
    sentences = [[f"w{word}" for word in zipf(len(entries), 7)] for _ in range(count)]
    return GraphCompiler(sentences, Lexicon(entries), config), sentences
