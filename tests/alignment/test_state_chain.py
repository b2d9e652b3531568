import itertools

import numpy as np
import pytest

from espnet_ext.alignment.state_chain import StateChain


def paths_through(runs, frames):
    """Every sequence of states, by brute force."""
    for is_taken in itertools.product(*([True, False][: 1 + optional] for _, optional in runs)):
        states = [x for (own, _), taken in zip(runs, is_taken) if taken for x in own]
        for cuts in itertools.combinations(range(1, frames), len(states) - 1):
            yield np.repeat(states, np.diff([0, *cuts, frames]))


@pytest.mark.parametrize("frames", [3, 4, 8])
def test_occupancy_sums_over_all_paths(frames):
    runs = [([0, 1], True), ([2, 3], False), ([4], True), ([5], False), ([6, 7], True)]
    weights = np.random.default_rng(frames).normal(0, 2, (frames, 8))
    expected, times = np.zeros((frames, 8)), np.arange(frames)
    for path in paths_through(runs, frames):
        expected[times, path] += np.exp(weights[times, path].sum())
    chain = StateChain.of(runs)
    found = chain.occupancy(weights, chain.pdfs)
    np.testing.assert_allclose(found, expected / expected.sum(1, keepdims=True), atol=1e-12)


@pytest.mark.parametrize("frames", [0, 2])
def test_too_few_frames_have_no_path(frames):
    chain = StateChain.of([([0], True), ([1, 2, 3], False), ([0], True)])
    assert chain.occupancy(np.zeros((frames, 4)), chain.pdfs) is None
