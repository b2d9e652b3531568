"""Recognition in which any phone may follow any, whatever an LM or a transcript expects."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch

from espnet_ext.lfmmi.engines import load_engine
from espnet_ext.lfmmi.engines.batch import Scores
from espnet_ext.lfmmi.graph import FINAL, Graph
from espnet_ext.lfmmi.transcripts import SILENCE
from espnet_ext.lfmmi.unit_search import UnitSearch
from espnet_ext.lfmmi.units import Units

_LEAK = 1e-5  # keeps the loop on the fast kernel
_BLOCK_FRAMES = 20_000  # bounds the memory
_BEAM, _MAX_ACTIVE = 15.0, 10_000


class HeardPhones(NamedTuple):
    """The best path. Silence counts as a phone."""

    names: list[str]
    starts: np.ndarray  # (N,) frames
    scores: np.ndarray  # (T,) the network's score of each of its frames


class PhonePosteriors(NamedTuple):
    columns: dict[str, int]  # of each phone
    rows: np.ndarray  # (T, phones)

    def confidence(self, phone: str, start: int, end: int) -> float:
        """A goodness of pronunciation (Witt and Young, 2000): its highest within these frames."""
        return min(float(self.rows[start:end, self.columns[phone]].max()), 1.0)


class PhoneLoop:
    """Its first states lie between phones, one for each left context. Each unit has one more."""

    def __init__(self, units: Units) -> None:
        self._units = units
        self._columns = {phone: column for column, phone in enumerate(sorted(units.names))}
        phone_of_pdf = np.repeat([self._columns[name] for name, _, _ in units.contexts], 2)
        self._phone_of_pdf = torch.eye(len(self._columns))[phone_of_pdf]
        # "" stands for all the phones that no unit has as its context.
        self._lefts = list(dict.fromkeys([SILENCE, "", *(left for _, _, left in units.contexts)]))
        ends = [(state, state, FINAL, 0) for state in range(len(self._lefts))]
        self._graph = Graph.from_table(np.array([*self._all_arcs(), *ends]))

    def posteriors(self, utterances: Sequence[np.ndarray]) -> list[PhonePosteriors]:
        """For the (T, P) scores of each. Eight take as long as one."""
        rows = torch.from_numpy(np.concatenate(utterances))
        sizes = [len(each) for each in utterances]
        lengths = torch.tensor(
            [min(n - at, _BLOCK_FRAMES) for n in sizes for at in range(0, n, _BLOCK_FRAMES)]
        )
        blocks = Scores(rows, lengths.cumsum(0) - lengths, lengths)
        found = load_engine("native").shared_graph(self._graph, blocks, _LEAK)
        by_phone = found.occupancy @ self._phone_of_pdf
        return [PhonePosteriors(self._columns, own.numpy()) for own in by_phone.split(sizes)]

    def best_phones(self, scores: np.ndarray) -> HeardPhones:
        """For (T, P) scores of at least one frame."""
        units, starts = self._search(scores)
        pdfs = np.repeat(2 * units + 1, np.diff(starts, append=len(scores)))
        pdfs[starts] -= 1
        names = [self._units.contexts[unit][0] for unit in units]
        return HeardPhones(names, starts, scores[np.arange(len(scores)), pdfs])

    @cached_property
    def _search(self) -> UnitSearch:
        return UnitSearch(self._graph, _BEAM, _MAX_ACTIVE)

    def _all_arcs(self) -> Iterator[tuple[int, int, int, float]]:
        """(source, target, pdf, log-probability)."""
        units, between = self._units, len(self._lefts)
        states = {left: state for state, left in enumerate(self._lefts)}
        after = [states.get(name, states[""]) for name, _, _ in units.contexts]
        for left, source in states.items():
            for unit, count in Counter(units.unit(left, phone) for phone in units.labels).items():
                for target in (between + unit, after[unit]):
                    yield source, target, 2 * unit, math.log(count / len(units.labels))
        for unit, ended in enumerate(after):
            for target in (between + unit, ended):
                yield between + unit, target, 2 * unit + 1, 0.0
