"""Training the boundary model by Baum-Welch, from transcripts without times."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from espnet_ext.alignment.boundary_model import STATES, BoundaryModel
from espnet_ext.alignment.cepstra import FRAME_SECONDS, SIZE, cepstra
from espnet_ext.alignment.state_chain import StateChain
from espnet_ext.data.utterance import Utterance
from espnet_ext.features.blas import on_one_blas_thread
from espnet_ext.features.ubm import moments
from espnet_ext.lfmmi.transcripts import SILENCE
from espnet_ext.text.cleaner import Cleaner
from espnet_ext.text.lexicon import Lexicon, Pronunciation
from espnet_ext.text.spelling import in_pieces

MOST_SECONDS = 1200  # more speech makes the boundaries no better
_LONGEST_SECONDS = 30  # an utterance's memory grows with the square of its length
_COMPONENTS = 1, 1, 1, 1, 1, 1, 1, 2, 2, 4, 4, 4  # in each round
_ACOUSTIC_SCALE = 0.3  # as neighbouring frames are not independent
_PRIOR_FRAMES = 20  # with the variance of all pdfs, for one that is rare
_LOUDNESS_WEIGHT = 3.0

Example = tuple[np.ndarray, Sequence[Pronunciation]]  # samples, and the phones of each word


def examples_of(
    utterances: Sequence[Utterance], rate: int, lexicon: Lexicon, cleaner: Cleaner
) -> Iterator[Example]:
    """In a random order, so that the first ones have every speaker."""
    for index in np.random.default_rng(0).permutation(len(utterances)):
        words = cleaner(utterances[index].text or "").split()
        pieces = words if cleaner.word_boundaries else in_pieces(words, lexicon)
        yield utterances[index].read(rate), [lexicon.pronounce(piece)[0] for piece in pieces]


@on_one_blas_thread
def train_boundary_model(examples: Iterable[Example], rate: int) -> BoundaryModel:
    """It reads only as many `examples` as it needs."""
    features, transcripts, seconds = [], [], 0.0
    for samples, words in examples:
        frames = cepstra(samples[: (_LONGEST_SECONDS + 1) * rate], rate)
        if STATES * sum(map(len, words)) < len(frames) <= _LONGEST_SECONDS / FRAME_SECONDS:
            features.append(frames)
            transcripts.append(words)
            if (seconds := seconds + len(samples) / rate) >= MOST_SECONDS:
                break
    heard = {phone for words in transcripts for word in words for phone in word}
    phones = [SILENCE, *sorted(heard - {SILENCE})]
    ones = np.ones((STATES * len(phones), 1, SIZE), np.float32)
    model = BoundaryModel(phones, rate, ones[..., 0], 0 * ones, ones)
    chains, random = list(map(model.chain_of, transcripts)), np.random.default_rng(0)
    for number, components in enumerate(_COMPONENTS if features else ()):
        if components > model.weights.shape[1]:
            model = _with_split_components(model, random)
        sums = np.zeros((components, len(model.weights), 2 * SIZE + 1))
        for frames, chain in zip(features, chains, strict=True):
            _accumulate(sums, model, frames, chain, is_first_round=not number)
        model = _estimated(model, sums.swapaxes(0, 1))
    return model


def _accumulate(
    sums: np.ndarray,
    model: BoundaryModel,
    frames: np.ndarray,
    chain: StateChain,
    is_first_round: bool,
) -> None:
    """Add each component's (C, P, 2D + 1) moments."""
    pdfs, columns = np.unique(chain.pdfs, return_inverse=True)
    likelihoods, shares = model.mixtures(frames, pdfs)
    weights = _by_loudness(frames, pdfs) if is_first_round else _ACOUSTIC_SCALE * likelihoods
    if (occupancy := chain.occupancy(weights, columns)) is not None:
        shares *= chain.by_column(occupancy, columns)
        sums[:, pdfs] += shares.mT @ moments(frames)


def _by_loudness(frames: np.ndarray, pdfs: np.ndarray) -> np.ndarray:
    """At first, all that is known is that pauses are quiet."""
    quiet, loud = np.percentile(frames[:, 0], [10, 90])
    loudness = (frames[:, :1] - quiet) / (loud - quiet + 1e-3)
    return -_LOUDNESS_WEIGHT * np.where(pdfs < STATES, loudness, (1 - loudness).clip(0) / 2)


def _estimated(model: BoundaryModel, sums: np.ndarray) -> BoundaryModel:
    counts = sums[..., -1:] + 1e-3
    means = sums[..., :SIZE] / counts
    scatter = sums[..., SIZE:-1] - counts * means**2
    shared = scatter.sum((0, 1)) / counts.sum() + 1e-3
    variances = (scatter + _PRIOR_FRAMES * shared) / (counts + _PRIOR_FRAMES)
    weights = counts[..., 0] / counts.sum(1)
    arrays = {"weights": weights, "means": means, "variances": variances}
    return replace(model, **{name: each.astype(np.float32) for name, each in arrays.items()})


def _with_split_components(model: BoundaryModel, random: np.random.Generator) -> BoundaryModel:
    step = 0.2 * np.sqrt(model.variances) * random.standard_normal(model.means.shape, np.float32)
    return replace(
        model,
        weights=np.hstack([model.weights / 2] * 2),
        means=np.hstack([model.means + step, model.means - step]),
        variances=np.hstack([model.variances] * 2),
    )
