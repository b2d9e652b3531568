"""When each decoded word and its phones were said, and how well they match."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from espnet_ext.data.time_marks import Span, word_of
from espnet_ext.lfmmi.phone_loop import PhoneLoop
from espnet_ext.lfmmi.search_graph import SearchGraph
from espnet_ext.lfmmi.topology import Topology, compile_fst
from espnet_ext.lfmmi.transcripts import PhoneArc, phone_lattice
from espnet_ext.lfmmi.viterbi import best_path
from espnet_ext.lfmmi.vocabulary import Vocabulary
from espnet_ext.text.spelling import in_pieces

_BEAM = 40.0  # enough for words that a search found in the same scores
_MIN_PAUSE_SECONDS = 0.18


class TimedWord(NamedTuple):
    """Its confidence is the mean of its phones'."""

    span: Span
    phones: list[Span]


class WordTimer:
    """`folder` is that of a graph or a model."""

    def __init__(self, folder: Path, frame_seconds: float) -> None:
        self._frame_seconds = frame_seconds
        self._units, self._lexicon, self._cleaner = Vocabulary.read(folder)
        self._topology, self._loop = Topology(self._units), PhoneLoop(self._units)

    def __call__(self, scores: np.ndarray, words: Sequence[str]) -> list[TimedWord]:
        if not words:
            return []
        pieces = [
            [word] if self._cleaner.word_boundaries else in_pieces([word], self._lexicon)
            for word in words
        ]
        entries = self._best_arcs(scores, list(itertools.chain(*pieces)))
        if not entries:  # the search ended within a word
            times = np.linspace(0, len(scores) * self._frame_seconds, len(words) + 1).tolist()
            return [
                TimedWord(Span(x, times[n], times[n + 1], 0.0), []) for n, x in enumerate(words)
            ]
        word_of_piece = [index for index, own in enumerate(pieces) for _ in own]
        (posteriors,) = self._loop.posteriors([scores])
        shortest = round(_MIN_PAUSE_SECONDS / self._frame_seconds)
        by_word: list[list[Span]] = [[] for _ in words]
        for arc, start, end in _without_short_pauses(entries, len(scores), shortest):
            if arc.word is not None:
                confidence = posteriors.confidence(arc.phone.name, start, end)
                seconds = start * self._frame_seconds, end * self._frame_seconds
                by_word[word_of_piece[arc.word]].append(Span(arc.phone.name, *seconds, confidence))
        return [
            TimedWord(word_of(word, phones), phones)
            for word, phones in zip(words, by_word, strict=True)
        ]

    def _best_arcs(self, scores: np.ndarray, words: Sequence[str]) -> list[tuple[PhoneArc, int]]:
        """Each with its first frame. Empty if the words do not fit."""
        lattice = phone_lattice(words, self._lexicon, self._units.word_positions)
        arcs = [
            (node, arc)
            for node, leaving in enumerate(lattice.arcs)
            for arc in leaving
            if arc.phone.name in self._units.names
        ]
        rows: list[tuple[float, ...]] = [
            (node, arc.target, self._units.labels[arc.phone], number, -np.log(arc.probability))
            for number, (node, arc) in enumerate(arcs, 1)
        ]
        rows += [(node, -np.log(probability)) for node, probability in lattice.final.items()]
        expanded = self._topology.expand(compile_fst(rows))
        if not expanded.num_states:
            return []
        path = best_path(SearchGraph.of(expanded), -scores, 0.0, _BEAM, 2**31 - 1)
        taken = [arcs[number - 1][1] for number in path.labels]
        return list(zip(taken, path.frames, strict=True)) if path.is_complete else []


def _without_short_pauses(
    entries: list[tuple[PhoneArc, int]], frames: int, shortest: int
) -> list[tuple[PhoneArc, int, int]]:
    """(arc, start, end). LF-MMI lets silence take a word's tail, so brief ones go back to it."""
    spans: list[tuple[PhoneArc, int, int]] = []
    ends = [*(start for _, start in entries[1:]), frames]
    for (arc, start), end in zip(entries, ends, strict=True):
        if spans and arc.word is None and end - start < shortest:
            arc, start, _ = spans.pop()
        spans.append((arc, start, end))
    return spans
