"""Forced alignment: when each word and phone was said, and how well it matches."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from espnet_ext.data.time_marks import Span
from espnet_ext.errors import InputError, examples
from espnet_ext.files import read_lines
from espnet_ext.lfmmi.engines import load_engine
from espnet_ext.lfmmi.engines.batch import Scores
from espnet_ext.lfmmi.graph import Graph
from espnet_ext.lfmmi.phone_lm import PhoneFsa
from espnet_ext.lfmmi.search_graph import SearchGraph
from espnet_ext.lfmmi.topology import Topology, compile_fst
from espnet_ext.lfmmi.transcripts import SILENCE, PhoneArc, phone_lattice
from espnet_ext.lfmmi.units import Units
from espnet_ext.lfmmi.viterbi import best_path
from espnet_ext.text.cleaner import CLEANER_FILE, Cleaner
from espnet_ext.text.lexicon import Lexicon
from espnet_ext.text.ngram import RESERVED_WORDS
from espnet_ext.text.orthography import Cleaning
from espnet_ext.text.spelling import JOINER, in_pieces

MAX_SECONDS = 600.0
_BEAMS = (40.0, 1e9)  # the second prunes nothing, for a reading far from its transcript
_MIN_PAUSE_SECONDS = 0.18
_LOOP_LEAK = 1e-5  # keeps the phone loop on the fast kernel


class Alignment(NamedTuple):
    words: list[Span]
    phones: list[Span]  # without silence


class Aligner:
    """A phone's confidence is its highest posterior within its span when any phone may follow any.

    That is a goodness of pronunciation (Witt and Young, 2000), which no LM or transcript flatters.
    A word's confidence is the mean of its phones'.
    """

    def __init__(
        self, units: Units, lexicon: Lexicon, cleaner: Cleaner, frame_seconds: float
    ) -> None:
        self._frame_seconds, self._cleaner = frame_seconds, cleaner
        self._units, self._topology = units, Topology(units)
        self._lexicon = lexicon.sounding(units.letters)
        loop = PhoneFsa(
            [(0, 0, phone, -np.log(len(units.labels))) for phone in units.labels], {0: 0}
        )
        self._phone_loop = Graph.from_text(self._topology.expand_fsa(loop))
        phone_of_pdf = np.repeat([name for name, _, _ in units.contexts], 2)
        self._phones = sorted(units.names)
        self._pdf_to_phone = torch.tensor(phone_of_pdf[:, None] == self._phones).float()

    @classmethod
    def of(cls, folder: Path, frame_seconds: float, more_words: Path | None = None) -> Aligner:
        """From the folder of a graph or a model. A model whose units are letters has no lexicon."""
        own = folder / "lexicon.txt"
        lexicon = Lexicon.read(own) if own.exists() else Lexicon()
        cleaner = _cleaner_of(folder)
        if more_words:
            added = Lexicon.read(more_words)
            lexicon = lexicon.overridden_by(added)
            marks = {each for word in added.entries for each in word if not each.isalnum()}
            cleaner = replace(cleaner, punctuation=cleaner.punctuation + "".join(marks))
        return cls(Units.read(folder / "units.json"), lexicon, cleaner, frame_seconds)

    def __call__(self, scores: np.ndarray, text: str) -> Alignment:
        """`text` is first cleaned as the training transcripts were."""
        if len(scores) * self._frame_seconds > MAX_SECONDS + 1:
            raise InputError(f"alignment takes at most {MAX_SECONDS:.0f} s; cut it into segments")
        words = [
            word
            for word in self._cleaner(text).split()
            if any(map(str.isalnum, word)) or self._can_say(word)
        ]
        return self._align(scores, words, _BEAMS)

    def times_of_decoded(self, scores: np.ndarray, words: Sequence[str]) -> Alignment:
        """Words that a search found in `scores` fit them well, so any length needs only a beam."""
        try:
            return self._align(scores, words, _BEAMS[:1]) if words else Alignment([], [])
        except InputError:  # the search ended within a word
            times = np.linspace(0, len(scores) * self._frame_seconds, len(words) + 1).tolist()
            spans = [Span(word, times[n], times[n + 1], 0.0) for n, word in enumerate(words)]
            return Alignment(spans, [])

    def _align(self, scores: np.ndarray, words: Sequence[str], beams: Sequence[float]) -> Alignment:
        pieces = [
            [word] if self._cleaner.word_boundaries else in_pieces([word], self._lexicon)
            for word in words
        ]
        word_of_piece = [index for index, own in enumerate(pieces) for _ in own]
        arcs, starts = self._best_arcs(scores, list(itertools.chain(*pieces)), beams)
        posteriors = self._phone_posteriors(scores)
        shortest = round(_MIN_PAUSE_SECONDS / self._frame_seconds)
        spoken = _without_short_pauses(list(zip(arcs, starts, strict=True)), len(scores), shortest)
        by_word: list[list[Span]] = [[] for _ in words]
        for arc, start, end in spoken:
            if arc.word is not None:
                best = posteriors[start:end, self._phones.index(arc.phone.name)].max()
                times = start * self._frame_seconds, end * self._frame_seconds
                phone = Span(arc.phone.name, *times, min(float(best), 1))
                by_word[word_of_piece[arc.word]].append(phone)
        word_spans = [
            Span(word, own[0].start, own[-1].end, float(np.mean([p.confidence for p in own])))
            for word, own in zip(words, by_word, strict=True)
        ]
        return Alignment(word_spans, [phone for own in by_word for phone in own])

    def _can_say(self, word: str) -> bool:
        return any(map(self._units.names.issuperset, self._lexicon.pronounce(word)))

    def _phone_posteriors(self, scores: np.ndarray) -> np.ndarray:
        """(T, P) -> (T, phones), in blocks that bound the memory."""
        blocks = []
        for rows in torch.from_numpy(scores).split(round(MAX_SECONDS / self._frame_seconds)):
            batch = Scores(rows, torch.tensor([0]), torch.tensor([len(rows)]))
            found = load_engine("native").shared_graph(self._phone_loop, batch, _LOOP_LEAK)
            blocks.append(found.occupancy @ self._pdf_to_phone)
        return torch.cat(blocks).numpy()

    def _best_arcs(
        self, scores: np.ndarray, words: Sequence[str], beams: Sequence[float]
    ) -> tuple[list[PhoneArc], list[int]]:
        known = self._units.names
        foreign = [word for word in words if not self._can_say(word)]
        # Digits do not show how a number was said, so it may be any phones.
        numbers = {word for word in foreign if any(map(str.isdigit, word))}
        if foreign := [word.removeprefix(JOINER) for word in foreign if word not in numbers]:
            raise InputError(
                f"the model has no pronunciation for {examples(foreign)}; give --lexicon"
            )
        any_phone = [(name,) for name in sorted(known - {SILENCE})]
        lexicon = self._lexicon
        if numbers:
            entries = {word.removeprefix(JOINER): any_phone for word in numbers}
            lexicon = lexicon.overridden_by(Lexicon(entries))  # type: ignore[arg-type]
        lattice = phone_lattice(words, lexicon, self._units.word_positions)
        arcs = [
            (node, arc)
            for node, leaving in enumerate(lattice.arcs)
            for arc in leaving
            if arc.phone.name in known
        ]
        arcs += [
            (arc.target, arc)
            for _, arc in arcs
            if arc.word is not None and words[arc.word] in numbers
        ]
        rows: list[tuple[float, ...]] = [
            (node, arc.target, self._units.labels[arc.phone], number, -np.log(arc.probability))
            for number, (node, arc) in enumerate(arcs, 1)
        ]
        rows += [(node, -np.log(probability)) for node, probability in lattice.final.items()]
        graph = SearchGraph.of(self._topology.expand(compile_fst(rows)))
        for beam in beams if len(scores) else ():
            path = best_path(graph, -scores, 0.0, beam, 2**31 - 1)
            if path.is_complete:
                return [arcs[number - 1][1] for number in path.labels], path.frames
        raise InputError("the transcript has more phones than the audio has frames")


def _cleaner_of(folder: Path) -> Cleaner:
    """A model of release 0.3.0 has none, and its vocabulary shows how its text was written."""
    if (folder / CLEANER_FILE).exists():
        return Cleaner.read(folder)
    words = [line.split()[0].lstrip(JOINER) for _, line in read_lines(folder / "words.txt")]
    cleaner = Cleaning().cleaner_for([word for word in words if word not in RESERVED_WORDS])
    return replace(cleaner, has_spaces=True, word_boundaries=True)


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
