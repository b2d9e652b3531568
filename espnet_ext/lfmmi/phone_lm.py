"""The unsmoothed phone n-gram model that the denominator and the numerators share."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple

from espnet_ext.lfmmi.transcripts import Phone, PhoneLattice

BOUNDARY = Phone("<s>")  # before the first phone and after the last
History = tuple[Phone, ...]
Counts = dict[History, dict[Phone, float]]
_UNSEEN_LOG_PROBABILITY = -10.0  # only transcripts outside the training set need it


class PhoneFsa(NamedTuple):
    """State 0 is the start. Weights are log-probabilities."""

    arcs: list[tuple[int, int, Phone, float]]
    final: dict[int, float]


def expected_counts(lattices: Iterable[PhoneLattice], order: int) -> Counts:
    """N-gram counts, averaged over pronunciations and silences where Kaldi draws one of each.

    So every path of a training transcript is also a path of the model.
    """
    counts: Counts = defaultdict(lambda: defaultdict(float))
    for lattice in lattices:
        reached: list[dict[History, float]] = [defaultdict(float) for _ in lattice.arcs]
        reached[0][(BOUNDARY,) * (order - 1)] = 1.0
        for node, arcs in enumerate(lattice.arcs):
            for history, mass in reached[node].items():
                for arc in arcs:
                    counts[history][arc.phone] += mass * arc.probability
                    reached[arc.target][(*history, arc.phone)[1:]] += mass * arc.probability
                if node in lattice.final:
                    counts[history][BOUNDARY] += mass * lattice.final[node]
    return counts


def shortened(counts: Counts, length: int) -> Counts:
    """The same counts under the last `length` phones of each history."""
    return _merged(counts, lambda history: history[len(history) - length :])


class PhoneLm:
    """Keeps every history of order - 2 phones, and the `extra_histories` best of order - 1."""

    def __init__(self, counts: Counts, extra_histories: int) -> None:
        length = len(next(iter(counts)))
        backoff = _normalised(shortened(counts, length - 1))

        def gain(history: History) -> float:
            total = sum(counts[history].values())
            return sum(
                count * (math.log(count / total) - backoff[history[1:]][phone])
                for phone, count in counts[history].items()
            )

        useful = sorted((-value, each) for each in counts if (value := gain(each)) > 1e-6)
        self._extra = {history for _, history in useful[:extra_histories]}
        self._length = length
        self._start = self._state((BOUNDARY,) * length)
        self._log_probabilities = _normalised(_merged(counts, self._state))

    def fsa(self) -> PhoneFsa:
        def successors(history: History) -> Iterator[tuple[Phone, float, History]]:
            for phone, weight in self._log_probabilities[history].items():
                yield phone, weight, self._state((*history, phone))

        return _explore(self._start, successors)

    def restricted_to(self, lattice: PhoneLattice) -> PhoneFsa:
        """Each phone string of `lattice` once, with the weight that `fsa` gives it."""
        Pair = tuple[frozenset[int], History]

        def successors(state: Pair) -> Iterator[tuple[Phone, float, Pair]]:
            nodes, history = state
            targets: dict[Phone, set[int]] = defaultdict(set)
            for node in sorted(nodes):
                for arc in lattice.arcs[node]:
                    targets[arc.phone].add(arc.target)
            if nodes & lattice.final.keys():
                targets[BOUNDARY] = set()
            known = self._log_probabilities.get(history, {})
            for phone, reached in targets.items():
                following = frozenset(reached), self._state((*history, phone))
                yield phone, known.get(phone, _UNSEEN_LOG_PROBABILITY), following

        return _explore((frozenset([0]), self._start), successors)

    def _state(self, phones: History) -> History:
        history = phones[-self._length :]
        return history if history in self._extra else history[1:]


def _merged(counts: Counts, key: Callable[[History], History]) -> Counts:
    merged: Counts = defaultdict(lambda: defaultdict(float))
    for history, following in counts.items():
        for phone, count in following.items():
            merged[key(history)][phone] += count
    return merged


def _normalised(counts: Counts) -> Counts:
    totals = {history: sum(following.values()) for history, following in counts.items()}
    return {
        history: {phone: math.log(count / totals[history]) for phone, count in following.items()}
        for history, following in counts.items()
    }


def _explore[State: Hashable](
    start: State, successors: Callable[[State], Iterable[tuple[Phone, float, State]]]
) -> PhoneFsa:
    fsa = PhoneFsa([], {})
    states, numbers = [start], {start: 0}
    for source, state in enumerate(states):
        for phone, weight, following in successors(state):
            if phone == BOUNDARY:
                fsa.final[source] = weight
                continue
            if following not in numbers:
                numbers[following] = len(states)
                states.append(following)
            fsa.arcs.append((source, numbers[following], phone, weight))
    return fsa
