"""Splits that are the same on every machine and share no sentence."""

import hashlib
from collections.abc import Callable, Iterable

from lhotse.cut.data import DataCut

from espnet_ext.text.normalize import spoken_form

_MIN_SPEAKERS = 5  # with fewer, holding one out would cost too much of the training set


def stable_fraction(name: str) -> float:
    """A number in [0, 1) that depends only on `name`."""
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], "big") / 2**64


def sentence_of(cut: DataCut) -> str:
    return spoken_form(cut.supervisions[0].text or "")


def speaker_of(cut: DataCut) -> str:
    return cut.supervisions[0].speaker or cut.id


def linked_groups(links: Iterable[Iterable[str]]) -> dict[str, str]:
    """Map each name to the smallest name that it is linked with, directly or not."""
    parents: dict[str, str] = {}

    def root(name: str) -> str:
        while parents.setdefault(name, name) != name:
            name = parents[name]
        return name

    for names in links:
        roots = {root(name) for name in names}
        parents |= dict.fromkeys(roots, min(roots))
    return {name: root(name) for name in list(parents)}


def hold_out(cuts: list[DataCut], share: float) -> tuple[list[DataCut], list[DataCut]]:
    """Return (kept, held out): whole speakers where there are enough, else whole sentences.

    What a held-out speaker says that a kept one says too goes into neither list.
    """
    speakers = set(map(speaker_of, cuts))
    if _MIN_SPEAKERS <= len(speakers) < len(cuts):
        kept, held = _split(cuts, speaker_of, share)
        if 2 * len(without_sentences_of(kept, held)) < len(held):
            # All speakers read the same prompts, so training has to give some of them up.
            kept = without_sentences_of(_split(held, sentence_of, 2 * share)[1], kept)
        return kept, without_sentences_of(kept, held)
    return _split(cuts, sentence_of, share)


def keep_labelled(cuts: list[DataCut], share: float) -> tuple[list[DataCut], list[DataCut]]:
    """Return (labelled, the rest): whole speakers where there are enough. No text has a say."""
    has_speakers = len(set(map(speaker_of, cuts))) >= _MIN_SPEAKERS
    rest, labelled = _split(cuts, speaker_of if has_speakers else lambda cut: cut.id, share)
    return labelled, rest


def without_sentences_of(others: Iterable[DataCut], cuts: list[DataCut]) -> list[DataCut]:
    taken = set(map(sentence_of, others))
    return [cut for cut in cuts if sentence_of(cut) not in taken]


def _split(
    cuts: list[DataCut], group_of: Callable[[DataCut], str], share: float
) -> tuple[list[DataCut], list[DataCut]]:
    names = sorted(set(map(group_of, cuts)), key=stable_fraction)
    chosen = set(names[: max(1, round(share * len(names)))])
    held = [cut for cut in cuts if group_of(cut) in chosen]
    return [cut for cut in cuts if group_of(cut) not in chosen], held
