import numpy as np
import pytest

from espnet_ext.features.noise import in_random_surroundings, with_noise
from tests.voice import RATE, speak


def test_noise_is_added_at_the_ratio_asked_for():
    speech, noise = np.random.default_rng(0).normal(size=(2, 1000)) * [[0.1], [7]]
    added = with_noise(speech, noise, 20) - speech
    assert np.linalg.norm(added) == pytest.approx(np.linalg.norm(speech) / 10)


def test_the_speech_keeps_its_place_and_power_and_stays_audible():
    speech = np.pad(speak(0.5, np.random.default_rng(0)), RATE // 2)
    for seed in range(40):
        heard = in_random_surroundings(speech, RATE, np.random.default_rng(seed))
        assert heard.shape == speech.shape and heard.dtype == np.float32
        assert np.linalg.norm(heard) == pytest.approx(np.linalg.norm(speech), rel=1e-3)
        assert 0.2 < np.corrcoef(heard, speech)[0, 1] < 0.9999


@pytest.mark.parametrize("samples", [np.zeros(0), np.zeros(500), np.ones(1), np.ones(50)])
def test_silent_and_tiny_recordings_pass(samples):
    for seed in range(20):
        heard = in_random_surroundings(samples.astype("f"), 8000, np.random.default_rng(seed))
        assert len(heard) == len(samples) and np.isfinite(heard).all()
