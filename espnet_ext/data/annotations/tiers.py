"""Choosing the tiers that hold the transcripts, and listing those that there are."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from espnet_ext.data.annotations.document import Document, Tier

_EXAMPLE_LETTERS = 40


@dataclass
class TierSummary:
    """The tiers of one name in all the files of a source."""

    name: str
    files: int = 0
    annotations: int = 0
    speakers: list[str] = field(default_factory=list)
    example: str = ""
    used: bool = False

    def __str__(self) -> str:
        speakers = f" by {', '.join(self.speakers)}" if self.speakers else ""
        example = f', such as "{self.example}"' if self.example else ""
        use = "used" if self.used else "not used"
        counts = f"{self.annotations} annotations in {self.files} files"
        return f"'{self.name}' ({use}): {counts}{speakers}{example}"


class TierChoice:
    """`names` is what --tiers takes: names with commas between them, in which * is any text."""

    def __init__(self, names: str = "") -> None:
        self.patterns = [name.strip() for name in names.split(",") if name.strip()]
        self.summaries: dict[str, TierSummary] = {}

    def of(self, document: Document) -> list[Tier] | None:
        """None if the user has to say which."""
        if not document.has_tiers:
            return document.tiers
        if self.patterns:
            return [x for x in document.tiers if _matches(x.name, self.patterns)]
        if known := [tier for tier in document.tiers if tier.is_transcript]:
            return known
        candidates = [tier for tier in document.tiers if tier.texts] or [
            tier for tier in document.tiers if tier.stretches or tier.faults
        ]
        return candidates if len(candidates) < 2 else None

    def record(self, document: Document, chosen: list[Tier]) -> None:
        for tier in document.tiers if document.has_tiers else ():
            summary = self.summaries.setdefault(tier.name, TierSummary(tier.name))
            summary.files += 1
            summary.annotations += len(tier.texts)
            summary.used |= any(tier is each for each in chosen)
            if tier.participant and tier.participant not in summary.speakers:
                summary.speakers.append(tier.participant)
            if tier.texts and not summary.example:
                summary.example = " ".join(tier.texts[0].split())[:_EXAMPLE_LETTERS]

    def unmatched(self) -> list[str]:
        """The patterns that fit no recorded tier."""
        return [
            pattern
            for pattern in self.patterns
            if not any(_matches(name, [pattern]) for name in self.summaries)
        ]


def _matches(name: str, patterns: Iterable[str]) -> bool:
    name = unicodedata.normalize("NFC", name.strip())
    composed = (unicodedata.normalize("NFC", pattern) for pattern in patterns)
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in composed)
