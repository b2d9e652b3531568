import numpy as np
import pytest
import python_speech_features as psf
import torch
from torchaudio.compliance import kaldi

from espnet_ext.features.kinds.fbank import FbankFeatures, subband_centroids
from tests.speech import RATE, say


def tone(hertz, rate=16000):
    return 0.3 * np.sin(2 * np.pi * hertz * np.arange(rate) / rate)


@pytest.mark.parametrize("rate", [8000, 16000, 22050])
def test_filterbanks_equal_kaldis(rate):
    samples = (0.05 * np.random.default_rng(0).standard_normal(3 * rate) + 0.1).astype(np.float32)
    wanted = kaldi.fbank(
        torch.tensor(samples * 32768)[None], num_mel_bins=40, sample_frequency=rate
    )
    actual = FbankFeatures(rate, subtract_mean=False)(samples)
    np.testing.assert_allclose(actual, wanted, atol=5e-3)


def test_centroids_equal_python_speech_features():
    signal = 1000 * np.random.default_rng(0).standard_normal(8000)
    frames = psf.sigproc.framesig(psf.sigproc.preemphasis(signal, 0.97), 400, 160)
    filters, hertz = psf.get_filterbanks(40, 512, 16000).T, np.linspace(1, 8000, 257)
    actual = subband_centroids(psf.sigproc.powspec(frames, 512), filters, hertz)
    np.testing.assert_allclose(actual, psf.ssc(signal, nfilt=40), rtol=1e-5)


def test_a_centroid_follows_a_tone_within_its_band():
    extractor = FbankFeatures(centroids=True, subtract_mean=False)
    band = extractor(tone(3000))[10, :40].argmax()
    offsets = [extractor(tone(hertz))[10, 40 + band] for hertz in (2950, 3000, 3050)]
    width = extractor.filters[:, band].sum() * extractor.hertz[1]
    np.testing.assert_allclose(np.diff(offsets) * width, 50, atol=6)


def test_a_pitch_factor_raises_frequencies_and_keeps_the_tempo():
    extractor = FbankFeatures(subtract_mean=False)
    raised, wanted = extractor(tone(1000), pitch_factor=1.25), extractor(tone(1250))
    assert abs(len(raised) - len(wanted)) <= 1
    assert raised[40].argmax() == wanted[40].argmax() != extractor(tone(1000))[40].argmax()


def test_silence_and_scraps_of_audio_are_harmless():
    extractor = FbankFeatures(centroids=True)
    np.testing.assert_allclose(extractor(np.zeros(4000)), 0, atol=1e-4)
    assert extractor(np.zeros(100)).shape == (0, 80)


@pytest.mark.parametrize("noise", [0.0, 0.003])
def test_long_pauses_and_digital_silence_leave_the_speech_as_it_was(noise):
    random, extractor = np.random.default_rng(0), FbankFeatures(RATE)
    samples, _ = say(["bak", "dio"], random)
    pause = noise * random.standard_normal(3 * RATE)
    plain, padded = extractor(samples), extractor(np.concatenate([samples, pause]))
    np.testing.assert_allclose(padded[: len(plain)], plain, atol=0.1)
    assert padded[-200:].mean() == pytest.approx(plain[:10].mean(), abs=0.5)
