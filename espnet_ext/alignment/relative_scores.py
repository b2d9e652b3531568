"""A model's scores, less those of the phones that it hears. So 0 is as good a fit as any."""

from typing import NamedTuple

import numpy as np

from espnet_ext.lfmmi.phone_loop import HeardPhones
from espnet_ext.lfmmi.transcripts import SILENCE, Phone
from espnet_ext.lfmmi.units import Units

IMPOSSIBLE = -1e30
# Columns after the model's own: a heard phone begins; any frame of heard speech; a pause.
ONSET, SPEECH, PAUSE = -3, -2, -1
_SILENT_FRAME_COST = 0.7  # of a pause within an unknown word


class Costs(NamedTuple):
    """Of straying from the passage, in the units of the model's log-likelihoods."""

    heard_phone: float  # for each phone that is not the passage's
    pause: float  # between two words
    misread: float  # other speech in the place of a word
    inserted: float  # other speech between words
    skipped: float  # for each word
    jump: float  # over any number of words
    repeated: float  # for going back
    repeated_word: float  # and for each word of the way
    stop: float = 12.0  # before the end, at most. With more, unread words fill the last pause
    most_misfit: float = np.inf  # a word that fits worse is misread


class RelativeScores:
    def __init__(self, scores: np.ndarray, heard: HeardPhones, units: Units, costs: Costs) -> None:
        self._costs = costs
        self.rows = rows = np.empty((len(scores), scores.shape[1] + 3), np.float32)
        rows[:, :ONSET] = scores - heard.scores[:, None]
        is_spoken = np.array(heard.names) != SILENCE
        in_speech = np.repeat(is_spoken, np.diff(heard.starts, append=len(scores)))
        rows[:, ONSET], rows[:, SPEECH] = IMPOSSIBLE, np.where(in_speech, 0, -_SILENT_FRAME_COST)
        rows[heard.starts[is_spoken], ONSET:PAUSE] = -costs.heard_phone
        silence = 2 * units.unit(SILENCE, Phone(SILENCE))
        rows[:, PAUSE] = rows[:, silence : silence + 2].max(1)

    def is_speech(self, start: int, end: int) -> bool:
        """Whether other speech explains these frames better than a pause does."""
        own = self.rows[start:end]
        gain = (own[:, SPEECH] - own[:, PAUSE]).clip(0).sum()
        return bool(gain > self._costs.inserted and own[:, ONSET].max() > IMPOSSIBLE / 2)

    def fit(self, pdfs: np.ndarray, start: int, end: int) -> tuple[list[int], np.ndarray]:
        """The best way of (N, 2) pdfs through these frames: N + 1 edges, and each phone's score."""
        rows = self.rows[start:end].astype(np.float64)
        ends, entries = np.append(0, np.full(len(rows), -np.inf)), []
        for first, further in pdfs:
            staying = rows[:, further].cumsum()
            entries.append(ends[:-1] + rows[:, first] - staying)
            ends = np.append(-np.inf, np.maximum.accumulate(entries[-1]) + staying)
        edges = [len(rows)]
        for own in reversed(entries):
            edges.insert(0, int(own[: edges[0]].argmax()))
        scores = [
            rows[a, first] + rows[a + 1 : b, further].sum()
            for (first, further), a, b in zip(pdfs, edges, edges[1:])
        ]
        return [start + edge for edge in edges], np.array(scores)
