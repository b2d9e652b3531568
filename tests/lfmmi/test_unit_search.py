import itertools

import numpy as np
import pytest
import torch

from espnet_ext.lfmmi import Graph, log_likelihood
from espnet_ext.lfmmi.fixmatch import numerator_of
from espnet_ext.lfmmi.unit_search import UnitSearch

FRAMES = 6


def paths_of(units):
    """Every way to give each unit one frame or more, as pdfs."""
    for cuts in itertools.combinations(range(1, FRAMES), len(units) - 1):
        sizes = np.diff([0, *cuts, FRAMES])
        yield [2 * unit + (n > 0) for unit, size in zip(units, sizes) for n in range(size)]


@pytest.mark.parametrize("units", [[1], [0, 2], [2, 2, 1]])
def test_a_numerator_holds_every_timing_and_the_search_finds_the_best(units):
    scores = torch.randn(FRAMES, 6, generator=torch.Generator().manual_seed(len(units)))
    paths = list(paths_of(units))
    totals = torch.stack([scores[range(FRAMES), path].sum() for path in paths])
    graph = Graph.from_table(numerator_of(units).numpy())
    found = log_likelihood(graph, scores[None], [FRAMES])
    assert float(found) == pytest.approx(float(totals.logsumexp(0)), abs=1e-4)

    heard, starts = UnitSearch(graph, 100.0, 100)(scores.numpy())
    assert heard.tolist() == units
    assert starts.tolist() == [n for n, pdf in enumerate(paths[totals.argmax()]) if pdf % 2 == 0]
