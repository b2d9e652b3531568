"""The epsilon-free acceptor over pdfs that every engine takes."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from espnet_ext.errors import InputError

FINAL = -1  # stands in the pdf column of a table row that gives a state's final weight
_OCCUPANCY_STEPS = 100  # as in Kaldi's DenominatorGraph


@dataclass(frozen=True, eq=False)
class Graph:
    """A weighted acceptor in which each arc consumes one frame. State 0 is the start.

    Attributes:
        source, target, pdf: (A,) integers.
        weight: (A,) log-probabilities.
        final: (S,) log-probabilities, -inf where a state is not final.

    Example:
        >>> Graph.from_text("0 1 1 1 0.5\\n1 1 2 2\\n1").num_pdfs
        2
    """

    source: np.ndarray
    target: np.ndarray
    pdf: np.ndarray
    weight: np.ndarray
    final: np.ndarray

    @classmethod
    def from_text(cls, text: str, acceptor: bool = False) -> Graph:
        """Read what `fstprint` writes: the input label is pdf + 1, and weights are costs.

        Pass `acceptor=True` for the output of `fstprint --acceptor`.
        """
        states: dict[int, int] = {}  # the first state named is the start
        rows = []
        for number, line in enumerate(text.lstrip("\ufeff").splitlines(), 1):
            if not line.strip():
                continue
            try:
                source, target, pdf, weight = _parse_line(line.split(), 3 if acceptor else 4)
            except ValueError as error:
                raise InputError(f"graph line {number} ({line.strip()!r}): {error}") from None
            source = states.setdefault(source, len(states))
            rows.append((source, states.setdefault(target, len(states)), pdf, weight))
        if not rows:
            raise InputError("the graph is empty")
        return cls.from_table(np.array(rows))

    @classmethod
    def from_table(cls, table: np.ndarray) -> Graph:
        """The inverse of `table`."""
        source, target, pdf = table[:, :3].T.astype(np.int64)
        weight = table[:, 3].astype(np.float64)
        is_arc = pdf != FINAL
        final = np.full(max(source.max(), target.max()) + 1, -np.inf)
        final[source[~is_arc]] = weight[~is_arc]
        return cls(source[is_arc], target[is_arc], pdf[is_arc], weight[is_arc], final)

    @cached_property
    def table(self) -> np.ndarray:
        """(rows, 4): source, target, pdf, weight. As a matrix, a graph fits a Kaldi archive."""
        ends = np.union1d(np.flatnonzero(self.final > -np.inf), [0])
        return np.concatenate(
            [
                np.column_stack([self.source, self.target, self.pdf, self.weight]),
                np.column_stack([ends, ends, np.full(len(ends), FINAL), self.final[ends]]),
            ]
        )

    @property
    def num_states(self) -> int:
        return len(self.final)

    @cached_property
    def num_pdfs(self) -> int:
        return int(self.pdf.max(initial=-1)) + 1

    @cached_property
    def occupancy(self) -> np.ndarray:
        """(S,) the share of time that a random walk from the start spends in each state."""
        probability = np.exp(self.weight - self.weight.max(initial=0.0))
        current = np.zeros(self.num_states)
        current[0] = 1.0
        total = np.zeros(self.num_states)
        for _ in range(_OCCUPANCY_STEPS):
            total += current
            flow = np.bincount(self.target, current[self.source] * probability, len(total))
            current = flow / (flow.sum() or 1.0)
        return total / total.sum()

    def with_leak(self, leak: float) -> Graph:
        """The leaky HMM as plain arcs.

        After any frame, a path may jump to state s with probability `leak * occupancy[s]`. A new
        hub state stands for "has just jumped": it has every state's arcs, merged.
        """
        if not leak:
            return self
        hub = self.num_states
        with np.errstate(divide="ignore"):
            landing = np.log(self.occupancy)
        exits, merged_into = np.unique(self.pdf * hub + self.target, return_inverse=True)
        exit_weight = np.full(len(exits), -np.inf)
        np.logaddexp.at(exit_weight, merged_into, landing[self.source] + self.weight)
        source = np.concatenate([self.source, np.full(len(exits), hub)])
        target = np.concatenate([self.target, exits % hub])
        pdf = np.concatenate([self.pdf, exits // hub])
        weight = np.concatenate([self.weight, exit_weight])
        return Graph(
            np.tile(source, 2),
            np.concatenate([target, np.full(len(target), hub)]),
            np.tile(pdf, 2),
            np.concatenate([weight, weight + math.log(leak)]),
            np.append(self.final, np.logaddexp.reduce(landing + self.final)),
        )


def _parse_line(fields: list[str], arc_fields: int) -> tuple[int, int, int, float]:
    is_final = len(fields) <= 2
    whole = 1 if is_final else arc_fields
    if not (len(fields) - whole in (0, 1) and all(field.isdecimal() for field in fields[:whole])):
        raise ValueError(
            f"expected {arc_fields} whole numbers and an optional cost, or a final state"
            " (acceptor=True reads the output of fstprint --acceptor)"
        )
    cost = float(fields[whole]) if len(fields) > whole else 0.0
    if not cost > -math.inf:
        raise ValueError("the cost must be a number or Infinity")
    if is_final:
        return int(fields[0]), int(fields[0]), FINAL, -cost
    if int(fields[2]) == 0:
        raise ValueError("label 0 is epsilon; labels are pdf + 1, so run fstrmepsilon first")
    return int(fields[0]), int(fields[1]), int(fields[2]) - 1, -cost
