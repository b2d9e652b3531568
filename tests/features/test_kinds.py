"""What every kind of spectra must do. test_pretrained.py has the encoders."""

import numpy as np
import pytest
import torch

from espnet_ext.errors import InputError
from espnet_ext.features.augment import SpectralAugment
from espnet_ext.features.registry import read_features
from espnet_ext.files import read_json, write_json


@pytest.fixture(params=["kind: fbank", "kind: log_mel", "{kind: log_mel, shift_ms: 20}"])
def features(request, tmp_path):
    (tmp_path / "features.yaml").write_text(request.param)
    return read_features(tmp_path / "features.yaml")


def beep(hertz, rate):
    """A second of a tone between two of faint noise."""
    samples = np.random.default_rng(0).normal(0, 1e-3, 3 * rate)
    samples[rate : 2 * rate] += 0.3 * np.sin(2 * np.pi * hertz * np.arange(rate) / rate)
    return samples.astype(np.float32)


def test_frames_have_the_size_and_the_rate_that_the_kind_states(features):
    frames = features(beep(1000, features.sample_rate))
    assert frames.shape == (pytest.approx(3 * features.frames_per_second, abs=3), features.size)


def test_a_pitch_factor_raises_a_tone_and_keeps_its_place(features):
    raised = features(beep(1000, features.sample_rate), 1.25)
    plain, higher = (features(beep(hertz, features.sample_rate)) for hertz in (1000, 1250))
    assert len(raised) == pytest.approx(len(plain), abs=2)

    def loudest_band(frames):
        return (frames[len(frames) // 2] - frames[:20].mean(0)).argmax()

    assert loudest_band(raised) == loudest_band(higher) != loudest_band(plain)


def test_features_are_read_back_also_as_a_release_without_kinds_wrote_them(features, tmp_path):
    features.write(tmp_path)
    assert read_features(tmp_path) == features
    settings = read_json(tmp_path / "features.json")
    del settings["kind"]
    write_json(tmp_path / "features.json", settings)
    assert read_features(tmp_path) == features


def test_a_misspelt_kind_is_named(tmp_path):
    (tmp_path / "features.yaml").write_text("kind: logmel")
    with pytest.raises(InputError, match="did you mean 'log_mel'"):
        read_features(tmp_path / "features.yaml")


def test_time_masks_are_counted_by_the_second(features):
    torch.manual_seed(0)
    rate = features.frames_per_second
    masks = SpectralAugment(0, 0, 2, time_width=1, frames_per_second=rate)
    speech = torch.randn(50, round(20 * rate), 4)
    masked = (masks(speech, torch.full((50,), speech.shape[1]))[0] != speech).any(2)
    # Half of the masks have a width of 0.
    assert masked.sum() / 50 == pytest.approx(2 * 20 / 2, rel=0.15)
