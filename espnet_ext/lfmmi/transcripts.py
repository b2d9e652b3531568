"""A transcript as a lattice of phones: all pronunciations, with optional silence."""

from collections.abc import Sequence
from typing import NamedTuple

from espnet_ext.text.lexicon import Lexicon, Pronunciation

SILENCE = "SIL"
EDGE_SILENCE, INNER_SILENCE = 0.8, 0.2
POSITIONS = ("B", "I", "E", "S")  # begins, is inside, ends, or is the whole of a word


class Phone(NamedTuple):
    name: str
    position: str = ""


class PhoneArc(NamedTuple):
    target: int
    phone: Phone
    probability: float
    word: int | None = None  # its index in the transcript


class PhoneLattice(NamedTuple):
    """Node 0 is the start, and every arc leads to a higher node."""

    arcs: list[list[PhoneArc]]  # by source node
    final: dict[int, float]


def with_positions(pronunciation: Pronunciation, word_positions: bool) -> list[Phone]:
    marks = "S" if len(pronunciation) == 1 else "B" + "I" * (len(pronunciation) - 2) + "E"
    return [
        Phone(name, mark if word_positions and name != SILENCE else "")
        for name, mark in zip(pronunciation, marks, strict=True)
    ]


def phone_lattice(words: Sequence[str], lexicon: Lexicon, word_positions: bool) -> PhoneLattice:
    arcs: list[list[PhoneArc]] = [[]]
    for index, word in enumerate(words):
        silence = INNER_SILENCE if index else EDGE_SILENCE
        before, after_silence = _add_silence(arcs, silence)
        variants = [with_positions(each, word_positions) for each in lexicon.pronounce(word)]
        end = len(arcs) + sum(len(phones) - 1 for phones in variants)
        for phones in variants:
            entries = {before: (1 - silence) / len(variants), after_silence: 1 / len(variants)}
            for remaining, phone in zip(range(len(phones) - 1, -1, -1), phones, strict=True):
                target = len(arcs) if remaining else end
                for node, probability in entries.items():
                    arcs[node].append(PhoneArc(target, phone, probability, index))
                entries = {target: 1.0}
                if remaining:
                    arcs.append([])
        arcs.append([])
    silence = EDGE_SILENCE if words else 1.0
    last, after_silence = _add_silence(arcs, silence)
    return PhoneLattice(arcs, {after_silence: 1.0} | ({last: 1 - silence} if words else {}))


def _add_silence(arcs: list[list[PhoneArc]], probability: float) -> tuple[int, int]:
    arcs[-1].append(PhoneArc(len(arcs), Phone(SILENCE), probability))
    arcs.append([])
    return len(arcs) - 2, len(arcs) - 1
