"""Keeping long pauses out of words.

An aligner must place every letter, so one stray letter can stretch a word across a pause.
"""

from collections.abc import Sequence

import numpy as np

from espnet_ext.data.drafts.letters import divided_word, is_unspaced_run
from espnet_ext.data.time_marks import Span

_FRAME_SECONDS = 0.02
_PAUSE_FRAMES = 35
_MARGIN_FRAMES = 3  # for a weak consonant next to the pause
_SOUNDLESS_WORD_SECONDS = 0.3
# A frame is quiet 15 dB below the loudest of its word, or 30 dB below the speech around it.
_SHARE_OF_WORD, _SHARE_OF_SPEECH = 10**-1.5, 10**-3


class Pauses:
    """The quiet stretches of one utterance's (N,) samples."""

    def __init__(self, samples: np.ndarray, rate: int) -> None:
        hop = round(_FRAME_SECONDS * rate)
        frames = samples[: len(samples) // hop * hop].reshape(-1, hop)
        self._frame_seconds = hop / rate
        self._energy = np.einsum("ij,ij->i", frames, frames)
        self._floor = _SHARE_OF_SPEECH * np.percentile(self._energy, 95) if len(frames) else 0.0

    def trim_words(self, words: Sequence[Span]) -> list[Span]:
        return [piece for word in words for piece in self._trimmed(word)]

    def _trimmed(self, word: Span) -> list[Span]:
        first, end = (round(time / self._frame_seconds) for time in (word.start, word.end))
        energy = self._energy[first:end]
        if len(energy) < _PAUSE_FRAMES:
            return [word]
        stretches = _between_pauses(energy > max(_SHARE_OF_WORD * energy.max(), self._floor))
        if not stretches:
            return [word._replace(end=word.start + _SOUNDLESS_WORD_SECONDS)]
        if not is_unspaced_run(word.label):
            stretches = [max(stretches, key=lambda stretch: energy[slice(*stretch)].sum())]

        def seconds(frame: int) -> float:
            if frame == len(energy):
                return word.end
            return word.start + frame * self._frame_seconds

        return divided_word(word, [(seconds(start), seconds(stop)) for start, stop in stretches])


def _between_pauses(is_loud: np.ndarray) -> list[tuple[int, int]]:
    """(T,) -> the first frame of each stretch of sound, and the one after its last."""
    loud = np.flatnonzero(is_loud)
    if not len(loud):
        return []
    runs = np.split(loud, np.flatnonzero(np.diff(loud) > _PAUSE_FRAMES) + 1)
    stretches = []
    for run in runs:
        start, stop = int(run[0]), int(run[-1]) + 1
        follows_pause, precedes_pause = start >= _PAUSE_FRAMES, len(is_loud) - stop >= _PAUSE_FRAMES
        stretches.append(
            (
                start - _MARGIN_FRAMES if follows_pause else 0,
                stop + _MARGIN_FRAMES if precedes_pause else len(is_loud),
            )
        )
    return stretches
