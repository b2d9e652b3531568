"""Made-up rooms and noises for the training speech, so that nothing has to be downloaded."""

import numpy as np
import scipy.fft

from espnet_ext.data.audio import resample

_ROOM_SHARE = 0.4  # of the utterances. Half of these get noise too, and all the rest do
_REVERBERATION_SECONDS = 0.1, 0.8
_DIRECT_TO_ECHO_DECIBELS = -3.0, 12.0
_SIGNAL_TO_NOISE_DECIBELS = 5.0, 25.0
_TALKERS = 3, 7


def in_random_surroundings(samples: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    """(N,) -> (N,), with the same timing and power."""
    power = _power(samples)
    if not power:
        return samples
    has_room = rng.random() < _ROOM_SHARE
    heard = _in_room(samples, rate, rng) if has_room else samples
    if not has_room or rng.random() < 0.5:
        source = _SOURCES[rng.integers(len(_SOURCES))]
        noise = _coloured(source(samples, rate, rng), rate, rng)
        heard = with_noise(heard, noise, rng.uniform(*_SIGNAL_TO_NOISE_DECIBELS))
    return (heard * np.sqrt(power / _power(heard))).astype(np.float32)


def with_noise(speech: np.ndarray, noise: np.ndarray, decibels: float) -> np.ndarray:
    """Their sum, at this ratio of the speech's power to the noise's."""
    gain = np.sqrt(_power(speech) / (_power(noise) or 1) / 10 ** (decibels / 10))
    return speech + float(gain) * noise


def _power(samples: np.ndarray) -> float:
    return float(np.square(samples, dtype=np.float64).sum()) / max(len(samples), 1)


def _in_room(samples: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    """The direct sound, and then an echo of noise that fades by 60 dB."""
    length = round(rng.uniform(*_REVERBERATION_SECONDS) * rate)
    echo = _coloured(rng.standard_normal(length, np.float32), rate, rng)
    echo *= np.logspace(0, -3, length, dtype=np.float32)
    echo *= 10 ** (-rng.uniform(*_DIRECT_TO_ECHO_DECIBELS) / 20) / np.linalg.norm(echo)
    echo[0] = 1
    size = scipy.fft.next_fast_len(len(samples) + length, real=True)
    spectrum = scipy.fft.rfft(samples, size) * scipy.fft.rfft(echo, size)
    return scipy.fft.irfft(spectrum, size)[: len(samples)]


def _coloured(sound: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    """Through a filter with a random slope, and a random gain in each octave."""
    size = scipy.fft.next_fast_len(len(sound), real=True)
    hertz = 62.5 * 2.0 ** np.arange(8)
    decibels = rng.uniform(-4, 1) * np.arange(8) + rng.normal(0, 3, 8)
    gains = np.interp(scipy.fft.rfftfreq(size, 1 / rate), hertz, 10 ** (decibels / 20))
    spectrum = scipy.fft.rfft(sound, size) * gains.astype(np.float32)
    return scipy.fft.irfft(spectrum, size)[: len(sound)]


def _steady(speech: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    """Like hiss, a fan or rain."""
    return rng.standard_normal(len(speech), np.float32)


def _changing(speech: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    """Like wind, traffic or handling: its level changes up to ten times a second."""
    changes = 2 + int(len(speech) / rate * rng.uniform(1, 10))
    levels = 10 ** (rng.normal(0, 8, changes) / 20)
    envelope = np.interp(np.linspace(0, changes - 1, len(speech)), np.arange(changes), levels)
    return _steady(speech, rate, rng) * envelope.astype(np.float32)


def _tones(speech: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    """Like hum, beeps or music: a few fading notes with their overtones."""
    sound = np.zeros(len(speech), np.float32)
    for _ in range(1 + rng.poisson(4 * len(speech) / rate)):
        period = round(rate / 2 ** rng.uniform(np.log2(50), np.log2(1000)))
        note = sound[rng.integers(len(sound)) :][: round(rate * rng.uniform(0.2, 2))]
        fading = np.logspace(0, -rng.uniform(0, 2), len(note), dtype=np.float32)
        note += np.resize(rng.standard_normal(period, np.float32), len(note)) * fading
    return sound


def _babble(speech: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    """The speech itself at other pitches, and backwards so that it has no words."""
    sound = np.zeros(len(speech), np.float32)
    for _ in range(rng.integers(*_TALKERS)):
        talker = resample(speech[::-1].copy(), rate * rng.uniform(0.7, 1.4), rate)
        sound += np.roll(np.resize(talker, len(sound)), rng.integers(len(sound)))
    return sound


_SOURCES = _steady, _changing, _tones, _babble
