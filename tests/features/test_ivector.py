import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from espnet_ext.data.archives import read_archive, write_archive
from espnet_ext.data.tables import write_table
from espnet_ext.features.ivector import IvectorExtractor, Statistics
from espnet_ext.features.ivector_training import (
    IvectorConfig,
    dump_ivectors,
    reestimate,
    train_extractor,
)
from espnet_ext.features.ubm import DiagonalGmm, em_step
from espnet_ext.files import write_json


def test_ubm_em_climbs_and_finds_the_clusters():
    random = np.random.default_rng(0)
    frames = np.concatenate([random.normal(-3, 1, (3000, 2)), random.normal(4, 0.5, (1000, 2))])
    gmm = DiagonalGmm(np.array([0.5, 0.5]), np.array([[-1.0, 0], [1, 0]]), np.ones((2, 2)))
    density = sum(0.5 * multivariate_normal(mean).pdf(frames) for mean in gmm.means)
    history = []
    for _ in range(8):
        gmm, log_likelihood = em_step(gmm, frames.astype(np.float32))
        history.append(log_likelihood)
    assert history[0] == pytest.approx(np.log(density).mean(), abs=1e-4)
    assert all(later > earlier - 1e-5 for earlier, later in itertools.pairwise(history))
    np.testing.assert_allclose(gmm.weights, [0.75, 0.25], atol=0.01)
    np.testing.assert_allclose(gmm.variances, [[1, 1], [0.25, 0.25]], atol=0.08)


def test_em_recovers_a_planted_subspace_and_extraction_is_the_posterior_mean():
    random = np.random.default_rng(0)
    planted, counts = random.standard_normal((12, 2)), random.uniform(2, 20, (2000, 4))
    per_row = np.repeat(counts, 3, 1)
    means = (
        random.standard_normal((2000, 2)) @ planted.T
        + random.standard_normal((2000, 12)) / per_row**0.5
    )
    statistics = Statistics(counts.astype(np.float32), (per_row * means).astype(np.float32))
    extractor = IvectorExtractor(*[None] * 5, 0.1 * random.standard_normal((4, 3, 2)))
    for _ in range(8):
        extractor = replace(extractor, variability=reestimate(extractor, [statistics]))
    found = extractor.variability.reshape(12, 2)
    np.testing.assert_allclose(found @ found.T, planted @ planted.T, rtol=0.1, atol=0.15)
    # Gaussian conditioning in the supervector's space, which is the long way round.
    wanted = found.T @ np.linalg.solve(found @ found.T + np.diag(1 / per_row[0]), means[0])
    np.testing.assert_allclose(extractor.extract(statistics)[0], wanted, atol=1e-3)


def test_ivectors_tell_new_speakers_apart(tmp_path):
    random = np.random.default_rng(0)
    sounds = 3 * random.standard_normal((4, 6))
    for part, speakers in (("train_sp", 40), ("test", 6)):
        voices = random.standard_normal((speakers, 6))
        features = {
            f"{speaker}-{index}": sounds[random.integers(4, size=20).repeat(10)]
            + voices[speaker]
            + 0.5 * random.standard_normal((200, 6))
            for speaker, index in itertools.product(range(speakers), range(4))
        }
        write_archive(tmp_path / "dump" / part / "feats.scp", features.items())
        write_table(tmp_path / "dump" / part / "utt2spk", {k: k.split("-")[0] for k in features})
    write_json(tmp_path / "dump/features.json", {"kind": "fbank", "num_bins": 6})
    train_extractor([tmp_path / "dump"], IvectorConfig(6, 4, 8)).save(tmp_path / "extractor")
    extractor = IvectorExtractor.load(tmp_path / "extractor")

    dump_ivectors(extractor, tmp_path / "dump", tmp_path / "out", per_speaker=False)
    ivectors = dict(read_archive(tmp_path / "out/test/ivectors.scp"))
    for key, ivector in ivectors.items():
        nearest = min(ivectors.keys() - {key}, key=lambda k: np.linalg.norm(ivectors[k] - ivector))
        assert nearest.split("-")[0] == key.split("-")[0]
    np.testing.assert_allclose(extractor([features["0-0"].astype("f")]), ivectors["0-0"], atol=1e-4)

    dump_ivectors(extractor, tmp_path / "dump", tmp_path / "out", per_speaker=True)
    pooled = read_archive(tmp_path / "out/test/ivectors.scp")
    assert np.array_equal(pooled["0-0"], pooled["0-3"])
