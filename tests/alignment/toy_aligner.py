"""An aligner for the toy language that needs no network."""

from functools import cache, partial

import numpy as np

from espnet_ext.alignment.aligner import Aligner
from espnet_ext.alignment.boundary_training import train_boundary_model
from espnet_ext.alignment.scorers import Scorer, evenly_spaced
from espnet_ext.lfmmi.units import Units
from espnet_ext.text.cleaner import Cleaner
from espnet_ext.text.lexicon import Lexicon
from tests.speech import CHORDS, RATE, WORDS, say

HOP = 240


@cache
def toy_aligner():
    random = np.random.default_rng(0)
    sentences = [random.choice(WORDS, 4) for _ in range(40)]
    examples = ((say(words, random)[0], list(map(tuple, words))) for words in sentences)
    model = train_boundary_model(examples, RATE)
    units = Units(False, [(name, "", "") for name in ["SIL", *CHORDS]])
    return Aligner(
        Scorer(units, RATE, partial(map, chord_scores)), Lexicon(), Cleaner(), model, False
    )


def chord_scores(samples):
    """By the weaker note of each letter's chord, in frames of 30 ms."""
    frames = samples[: len(samples) // HOP * HOP].reshape(-1, HOP)
    waves = np.exp(2j * np.pi * np.array([*CHORDS.values()])[..., None] * np.arange(HOP) / RATE)
    strengths = np.abs(waves @ frames.T).min(1).T / (0.1 * HOP)
    scores = 15 * np.column_stack([1 - strengths.sum(1), strengths])
    return evenly_spaced(scores.repeat(2, 1).astype(np.float32), HOP / RATE)


def spoken(text, seed=1):
    """The samples as one block, and each word's times."""
    samples, times = say(text.split(), np.random.default_rng(seed))
    return [samples], times
