"""Every kind of model as scores for each frame, in the form that an LF-MMI network gives them.

Unit u has the column 2u for its first frame, and 2u + 1 for any further ones.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from espnet_ext.alignment.boundary_model import STATES, BoundaryModel
from espnet_ext.alignment.cepstra import FRAME_SECONDS, cepstra
from espnet_ext.data.audio import resample
from espnet_ext.lfmmi.transcripts import SILENCE
from espnet_ext.lfmmi.units import Units
from espnet_ext.text.lexicon import Pronunciation
from espnet_ext.text.tokens import BLANK, EOS, SPACE, UNKNOWN

if TYPE_CHECKING:
    from espnet_ext.attention.transcriber import AttentionTranscriber
    from espnet_ext.lfmmi.transcriber import LfmmiTranscriber

_SOUNDLESS_TOKENS = BLANK, SPACE, "▁"
_LINGERING_COST = 0.1  # for each blank frame that a CTC letter takes, or it would fill every pause
_LETTER_BONUS_SHARE, _MOST_CERTAINTY = 0.75, 0.999
_MIXTURE_SCALE = 0.1


class Frames(NamedTuple):
    scores: np.ndarray  # (T, 2 * units)
    times: np.ndarray  # (T, 2) the start and the end of each, in seconds


class Scorer(NamedTuple):
    """`spell` gives a word's units, if a tokenizer decides those.

    One that `hears_slips` is accurate enough to say that a word was misread.
    """

    units: Units
    sample_rate: int
    frames: Callable[[Sequence[np.ndarray]], Iterable[Frames]]  # of the samples of each stretch
    spell: Callable[[str], Pronunciation] | None = None
    hears_slips: bool = True


def evenly_spaced(scores: np.ndarray, frame_seconds: float) -> Frames:
    return Frames(scores, frame_seconds * (np.arange(len(scores))[:, None] + [0, 1]))


def lfmmi_scorer(model: LfmmiTranscriber, units: Units) -> Scorer:
    def frames(stretches: Sequence[np.ndarray]) -> list[Frames]:
        return [evenly_spaced(each, model.frame_seconds) for each in model.scores(stretches)]

    return Scorer(units, model.sample_rate, frames)


def ctc_scorer(model: AttentionTranscriber) -> Scorer:
    """A letter lasts from its own frame through the blanks after it."""
    tokenizer = model.tokenizer
    names = tokenizer.speller.letters if tokenizer.speller else tokenizer.tokens
    soundless = [number for number, name in enumerate(names) if name in _SOUNDLESS_TOKENS]
    letters = [n for n, name in enumerate(names) if name not in (*_SOUNDLESS_TOKENS, UNKNOWN, EOS)]

    def frames(samples: np.ndarray) -> Frames:
        log_probs, times = model.ctc_frames(samples)
        blank = np.logaddexp.reduce(log_probs[:, soundless], axis=1, keepdims=True)
        firsts = np.hstack([blank, log_probs[:, letters]])
        others = np.hstack([blank, np.logaddexp(firsts[:, 1:], blank - _LINGERING_COST)])
        # A letter begins only where the frame before has another, or one would count as several.
        firsts[1:, 1:] += np.log1p(-np.exp(firsts[:-1, 1:]).clip(max=_MOST_CERTAINTY))
        # The phone loop charges for each letter as an LM would, but CTC has done that already.
        firsts[:, 1:] += _LETTER_BONUS_SHARE * np.log(len(letters))
        return Frames(_interleaved(firsts, others), times)

    def spell(word: str) -> Pronunciation:
        units = (unit for own in tokenizer.ctc_units(tokenizer.encode(word)) for unit in own)
        spelt = tuple(names[unit] for unit in units if unit not in soundless)
        return tuple(word) if UNKNOWN in spelt else spelt

    units = _without_context([SILENCE, *(names[number] for number in letters)])
    return Scorer(units, model.sample_rate, partial(map, frames), spell)


def mixture_scorer(model: BoundaryModel, rate: int) -> Scorer:
    """For a recogniser without scores for frames. A frame lasts as long as the shortest phone."""

    def frames(samples: np.ndarray) -> Frames:
        features = cepstra(resample(samples, rate, model.sample_rate), model.sample_rate)
        features = features[: len(features) // STATES * STATES]
        likelihoods = model.mixtures(features, np.arange(len(model.weights)))[0]
        onset, middle, end = likelihoods.reshape(-1, STATES, len(model.phones), STATES).T
        firsts, others = (np.maximum(middle, edge).sum(1).T for edge in (onset, end))
        return evenly_spaced(_MIXTURE_SCALE * _interleaved(firsts, others), STATES * FRAME_SECONDS)

    return Scorer(_without_context(model.phones), rate, partial(map, frames), hears_slips=False)


def _without_context(phones: Sequence[str]) -> Units:
    return Units(False, [(phone, "", "") for phone in phones])


def _interleaved(firsts: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.stack([firsts, others], 2).reshape(len(firsts), 2 * firsts.shape[1])
