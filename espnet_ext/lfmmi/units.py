"""Tied left biphones. Unit u has pdf 2u for its first frame and pdf 2u + 1 for any further ones."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from espnet_ext.files import read_json, write_json
from espnet_ext.lfmmi.phone_lm import BOUNDARY, Counts
from espnet_ext.lfmmi.transcripts import POSITIONS, SILENCE, Phone

Context = tuple[str, str, str]  # the phone, its position and its left neighbour; "" for any


def _backoff_chain(left: str, phone: Phone) -> list[Context]:
    if phone.name == SILENCE:
        return [(SILENCE, "", "")] * 3
    return [(*phone, left), (*phone, ""), (phone.name, "", "")]


@dataclass(frozen=True)
class Units:
    word_positions: bool
    contexts: list[Context]  # by unit, the most frequent first

    @classmethod
    def tie(cls, bigrams: Counts, min_count: float, word_positions: bool) -> Units:
        """A context seen under `min_count` times joins the next broader one."""
        pending: list[tuple[list[Context], float]] = [
            (_backoff_chain(SILENCE if left == BOUNDARY else left.name, phone), count)
            for (left,), following in bigrams.items()
            for phone, count in following.items()
            if phone != BOUNDARY
        ]
        kept: dict[Context, float] = defaultdict(float)
        for level, threshold in enumerate((min_count, min_count, 0)):
            totals: dict[Context, float] = defaultdict(float)
            for chain, count in pending:
                totals[chain[level]] += count
            kept |= {context: total for context, total in totals.items() if total >= threshold}
            pending = [(chain, count) for chain, count in pending if chain[level] not in kept]
        return cls(word_positions, sorted(kept, key=lambda context: (-kept[context], context)))

    def with_phones(self, names: Iterable[str]) -> Units:
        """Each new phone gets one unit, whatever its context."""
        added = [(name, "", "") for name in sorted(set(names) - self.names)]
        return Units(self.word_positions, self.contexts + added)

    @property
    def num_pdfs(self) -> int:
        return 2 * len(self.contexts)

    @cached_property
    def names(self) -> set[str]:
        return {name for name, _, _ in self.contexts}

    @property
    def letters(self) -> set[str]:
        """Those that spelling gave a unit. Beside a lexicon's phones, they are in brackets."""
        return {name[1] if name[::2] == "<>" else name for name in self.names}

    @cached_property
    def labels(self) -> dict[Phone, int]:
        """The label of every phone in an FST. 0 is epsilon."""
        positions = POSITIONS if self.word_positions else ("",)
        spoken = [
            Phone(name, each) for name in sorted(self.names - {SILENCE}) for each in positions
        ]
        return {phone: label for label, phone in enumerate([Phone(SILENCE), *spoken], 1)}

    def unit(self, left: str, phone: Phone) -> int:
        """A context that training never reached takes the phone's most frequent unit."""
        chain = _backoff_chain(left, phone)
        return next(self._index[context] for context in chain if context in self._index)

    def nearest_to(self, context: Context) -> int | None:
        """The unit that stands for another set's `context`, if we have its phone."""
        name, position, left = context
        return self.unit(left, Phone(name, position)) if name in self.names else None

    @cached_property
    def _index(self) -> dict[Context, int]:
        index = {context: unit for unit, context in enumerate(self.contexts)}
        for unit, (name, _, _) in enumerate(self.contexts):
            index.setdefault((name, "", ""), unit)
        return index

    def write(self, path: Path) -> None:
        write_json(path, asdict(self))

    @classmethod
    def read(cls, path: Path) -> Units:
        return cls.from_json(read_json(path))

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Units:
        return cls(stored["word_positions"], [tuple(context) for context in stored["contexts"]])
