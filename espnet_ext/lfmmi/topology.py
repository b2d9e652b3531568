"""From phones to pdfs: biphone context and the two-pdf topology, as one transducer."""

import math
from collections.abc import Iterable, Iterator

import kaldifst
from kaldifst import StdVectorFst as Fst

from espnet_ext.lfmmi.phone_lm import PhoneFsa
from espnet_ext.lfmmi.transcripts import SILENCE
from espnet_ext.lfmmi.units import Units

_TRANSITION_COST = math.log(2)  # a phone goes on or ends with equal probability


def compile_fst(rows: Iterable[tuple[float, ...]]) -> Fst:
    """Rows of (source, target, input, output, cost) or (final state, cost), the start's first."""
    return kaldifst.compile("".join(" ".join(map(str, row)) + "\n" for row in rows))


class Topology:
    """Input labels from `len(units.labels) + 1` on are disambiguation symbols, and are dropped."""

    def __init__(self, units: Units, num_disambiguators: int = 0) -> None:
        self.units = units
        self._fst = compile_fst(self._rows(num_disambiguators))
        kaldifst.arcsort(self._fst, "olabel")

    def expand(self, phones: Fst) -> Fst:
        """Replace the input labels of `phones` by pdf + 1."""
        return Fst(kaldifst.compose(self._fst, phones))

    def expand_fsa(self, fsa: PhoneFsa) -> str:
        """An acceptor over pdf + 1, as `fstprint` writes it."""
        labels = self.units.labels
        rows: list[tuple[float, ...]] = [
            (source, target, labels[phone], labels[phone], -weight)
            for source, target, phone, weight in fsa.arcs
        ]
        rows += [(state, -weight) for state, weight in fsa.final.items()]
        lines = [line.split() for line in self.expand(compile_fst(rows)).to_str().splitlines()]
        for fields in lines:
            fields[3:4] = fields[2:3]  # the output label becomes the input label
        return "".join("\t".join(fields) + "\n" for fields in lines)

    def _rows(self, num_disambiguators: int) -> Iterator[tuple[float, ...]]:
        labels = self.units.labels
        states = [(SILENCE, -1)]  # the phone that is being spoken, and its unit
        numbers = {states[0]: 0}
        for source, (left, current) in enumerate(states):
            for phone, label in labels.items():
                following = phone.name, self.units.unit(left, phone)
                if following not in numbers:
                    numbers[following] = len(states)
                    states.append(following)
                yield source, numbers[following], 2 * following[1] + 1, label, _TRANSITION_COST
            for extra in range(num_disambiguators):
                yield source, source, 0, len(labels) + 1 + extra, 0
            if source:
                yield source, source, 2 * current + 2, 0, _TRANSITION_COST
                yield source, 0
