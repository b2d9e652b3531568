"""Buzzing syllables with moving formants, which a speech detector takes for speech."""

import numpy as np

RATE = 16000
_VOWELS = [(730, 1090, 2440), (270, 2290, 3010), (530, 1840, 2480), (570, 840, 2410)]


def speak(seconds, random):
    """With no pause in it."""
    time = np.arange(round(seconds * RATE)) / RATE
    knots = np.arange(0, seconds + 0.2, 0.18)
    pitch = np.interp(time, knots, random.uniform(100, 150, len(knots)))
    targets = random.choice(_VOWELS, len(knots))
    formants = [np.interp(time, knots, each) for each in targets.T]
    phase, samples = 2 * np.pi * pitch.cumsum() / RATE, np.zeros(len(time))
    for harmonic in range(1, 30):
        gain = sum(1 / (1 + ((harmonic * pitch - each) / 90) ** 2) for each in formants)
        samples += (gain + 0.05) / harmonic * np.sin(harmonic * phase)
    samples *= 0.6 - 0.4 * np.cos(2 * np.pi * time / 0.18)
    return (0.3 * samples / np.abs(samples).max()).astype(np.float32)


def hiss(seconds, random):
    return random.normal(0, 3e-4, round(seconds * RATE)).astype(np.float32)


def conversation(turns, random):
    """For (pause, length, gain) in seconds: the samples, and each turn's start and end."""
    pieces, times, time = [], [], 0
    for pause, length, gain in turns:
        pieces += [hiss(pause, random), gain * speak(length, random)]
        times.append((time + pause, time + pause + length))
        time += pause + length
    return np.concatenate([*pieces, hiss(2, random)]), times
