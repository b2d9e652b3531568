"""ELAN's .eaf files, through pympi."""

from collections import defaultdict
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pympi.Elan import Eaf, parse_eaf

from espnet_ext.config import require
from espnet_ext.data.annotations.document import Document, Stretch, Tier

_SCHEMA = "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation"
type _Span = tuple[int, int]  # in milliseconds


def read(path: Path) -> Document:
    eaf = Eaf()
    eaf.remove_tier("default")
    eaf.adocument[_SCHEMA] = ""  # pympi needs it, and programs other than ELAN leave it out
    parse_eaf(path.absolute(), eaf, suppress_version_warning=True)
    units = eaf.header.get("TIME_UNITS", "milliseconds")
    require(units == "milliseconds", f"its times are in {units}, not milliseconds")
    media = {
        unquote(link[key]).removeprefix("file://"): int(link.get("TIME_ORIGIN", 0)) / 1000
        for link in eaf.media_descriptors
        for key in ("RELATIVE_MEDIA_URL", "MEDIA_URL")
        if link.get(key)
    }
    annotations = _Annotations(eaf)
    return Document([annotations.tier(name) for name in eaf.tiers], media)


class _Annotations:
    """An annotation either has time slots, or refers to a parent and shares that one's times."""

    def __init__(self, eaf: Eaf) -> None:
        self._times = eaf.timeslots
        self._aligned = {name: tier[0] for name, tier in eaf.tiers.items()}
        self._referring = {name: tier[1] for name, tier in eaf.tiers.items()}
        self._attributes = {name: tier[2] for name, tier in eaf.tiers.items()}
        self._references = {
            key: value for tier in self._referring.values() for key, value in tier.items()
        }
        self._places: dict[str, tuple[_Span, int]] = {}
        for name in eaf.tiers:
            self._place_aligned(name)

    def tier(self, name: str) -> Tier:
        """Annotations with the same times, such as the words of a sentence, are joined."""
        lineage = self._lineage(name)
        timed: dict[str, Any] = next(filter(None, (self._aligned[each] for each in lineage)), {})
        words: dict[_Span, list[tuple[list[int], str]]] = defaultdict(list)
        if self._referring[name]:  # a parent that has no child here is not transcribed yet
            words.update({self._places[key][0]: [] for key in timed if key in self._places})
        texts = {key: value[2] for key, value in self._aligned[name].items()}
        texts |= {key: value[1] for key, value in self._referring[name].items()}
        participants = (self._attributes[each].get("PARTICIPANT", "").strip() for each in lineage)
        tier = Tier(name, participant=next(filter(None, participants), None), root=lineage[-1])
        for key, text in texts.items():
            if place := self._place(key):
                words[place[0]].append((place[1], text))
            else:
                tier.faults.append(f"the annotation {key} has no times; align it in ELAN")
        for (start, end), own in sorted(words.items()):
            text = " ".join(word for _, word in sorted(own, key=lambda pair: pair[0]))
            tier.stretches.append(Stretch(start / 1000, end / 1000, text.strip()))
        return tier

    def _lineage(self, name: str) -> list[str]:
        """The tier, its parent, and so on."""
        names = [name]
        while (parent := self._attributes[names[-1]].get("PARENT_REF")) and parent not in names:
            names.append(parent)
        return names

    def _place_aligned(self, name: str) -> None:
        """A subdivision's inner slots may have no times. Then its pieces share the outer ones."""
        aligned = self._aligned[name]
        starting_at = {value[0]: key for key, value in aligned.items()}
        for key, (first_slot, last_slot, *_) in aligned.items():
            pieces = [key]
            while self._times[last_slot] is None and last_slot in starting_at:
                pieces.append(starting_at.pop(last_slot))
                last_slot = aligned[pieces[-1]][1]
            span = self._times[first_slot], self._times[last_slot]
            if None in span:  # a later piece, which its first one places
                starting_at |= {aligned[piece][0]: piece for piece in pieces}
            else:
                self._places |= {piece: (span, rank) for rank, piece in enumerate(pieces)}

    def _place(self, key: str) -> tuple[_Span, list[int]] | None:
        """Its times, and its position among the annotations that share them."""
        if key not in self._references:
            own = self._places.get(key)
            return own and (own[0], [own[1]])
        place = self._place(self._references[key][0])
        earlier = set()
        while (key := self._references[key][2]) and key not in earlier:
            earlier.add(key)
        return place and (place[0], [*place[1], len(earlier)])
