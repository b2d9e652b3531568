"""Exact times for words whose rough times are known."""

import itertools
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from espnet_ext.alignment.boundary_model import STATES, BoundaryModel
from espnet_ext.alignment.cepstra import FRAME_SECONDS, cepstra
from espnet_ext.alignment.pronouncer import Pronouncer
from espnet_ext.data.audio import resample
from espnet_ext.data.time_marks import Span
from espnet_ext.features.blas import on_one_blas_thread
from espnet_ext.text.lexicon import Lexicon, Pronunciation

_ACOUSTIC_SCALE = 0.15
# A state pays for each frame that it lies more than the margin outside its word's rough times.
_MARGIN_SECONDS, _COST_A_SECOND = 0.03, 5.0
_ADAPTATIONS, _PRIOR_FRAMES = 2, 5
_SHORTEST_PAUSE_FRAMES = 6  # a shorter one is the closure of the next word's first consonant


class RoughWord(NamedTuple):
    phones: Pronunciation
    start: float
    end: float


class Timer:
    """`lexicon` is the recogniser's."""

    def __init__(self, model: BoundaryModel, lexicon: Lexicon) -> None:
        self._model, self._known = model, frozenset(model.phones)
        self._pronounce = Pronouncer(self._known, lexicon)

    def __call__(
        self, samples: np.ndarray, rate: int, labels: Sequence[str], words: list[list[Span]]
    ) -> list[list[Span]]:
        """Each word's phones with exact times, or as they are if the samples are too few."""
        rough = [
            RoughWord(self._phones(label, own), own[0].start, own[-1].end)
            for label, own in zip(labels, words, strict=True)
        ]
        if (edges := phone_edges(self._model, samples, rate, rough)) is None:
            return words
        return [
            _spans(word.phones, times, own)
            for own, word, times in zip(words, rough, edges, strict=True)
        ]

    def _phones(self, label: str, own: list[Span]) -> Pronunciation:
        """The recogniser's units may be others than ours, such as pieces of words."""
        phones = tuple(phone.label for phone in own)
        if self._known.issuperset(phones):
            return phones
        return next(iter(self._pronounce(label)), tuple(self._model.phones[-1:]))


def _spans(phones: Pronunciation, edges: list[float], rough: list[Span]) -> list[Span]:
    """Where the recogniser's units are others, each phone gets their mean confidence."""
    confidences = [each.confidence for each in rough]
    if len(rough) != len(phones):
        confidences = [fmean(confidences)] * len(phones)
    return list(map(Span, phones, edges[:-1], edges[1:], confidences, strict=True))


@on_one_blas_thread
def phone_edges(
    model: BoundaryModel, samples: np.ndarray, rate: int, words: Sequence[RoughWord]
) -> list[list[float]] | None:
    """For each word, the start of each phone and the end of the last. None if they do not fit."""
    frames = cepstra(resample(samples, rate, model.sample_rate), model.sample_rate)
    chain = model.chain_of([word.phones for word in words])
    pdfs, columns = np.unique(chain.pdfs, return_inverse=True)
    sizes = [STATES, *(STATES * count for word in words for count in (len(word.phones), 1))]
    costs = _costs_of_straying(words, len(frames))
    # Each state gets a column of its own, for its run's costs.
    runs, states = np.repeat(np.arange(len(sizes)), sizes), np.arange(len(columns))
    occupancy = np.zeros((len(frames), len(states)))
    for _ in range(_ADAPTATIONS + 1):
        shifts = _towards_speaker(model, pdfs, frames, chain.by_column(occupancy, columns))
        likelihoods = model.mixtures(frames, pdfs, shifts)[0]
        weights = _ACOUSTIC_SCALE * likelihoods[:, columns] - costs[:, runs]
        if (found := chain.occupancy(weights, states)) is None:
            return None
        occupancy = found
    # The median of each state's first frame, which errs less than the best path's.
    firsts = np.append(0, (occupancy.cumsum(1) > 0.5).sum(0))
    starts = np.cumsum(sizes)
    edges = [firsts[a : b + 1 : STATES].copy() for a, b in zip(starts[::2], starts[1::2])]
    for before, own in itertools.pairwise(edges):
        if own[0] - before[-1] < _SHORTEST_PAUSE_FRAMES:
            own[0] = before[-1]
    return [(FRAME_SECONDS * own).round(3).tolist() for own in edges]


def _costs_of_straying(words: Sequence[RoughWord], frames: int) -> np.ndarray:
    """(T, 2N + 1), for the words and the pauses around them."""
    limits = np.array([0, *(time for word in words for time in (word.start, word.end)), np.inf])
    times = FRAME_SECONDS * (np.arange(frames)[:, None] + 0.5)
    outside = np.maximum(limits[:-1] - times, times - limits[1:])
    return (_COST_A_SECOND * (outside - _MARGIN_SECONDS).clip(0)).astype(np.float32)


def _towards_speaker(
    model: BoundaryModel, pdfs: np.ndarray, frames: np.ndarray, occupancy: np.ndarray
) -> np.ndarray:
    """(U, 1, D): how far each pdf's means move towards the frames that it was given."""
    counts = occupancy.sum(0)[:, None]
    centres = (model.weights[pdfs, :, None] * model.means[pdfs]).sum(1)
    return ((occupancy.T @ frames - counts * centres) / (counts + _PRIOR_FRAMES))[:, None]
