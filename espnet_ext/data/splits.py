"""Splits that are the same on every machine and share no sentence."""

import hashlib
from collections.abc import Callable, Iterable

from espnet_ext.data.utterance import Utterance
from espnet_ext.text.normalize import spoken_form

_MIN_SPEAKERS = 5  # with fewer, holding one out would cost too much of the training set


def stable_fraction(name: str) -> float:
    """A number in [0, 1) that depends only on `name`."""
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], "big") / 2**64


def sentence_of(utterance: Utterance) -> str:
    return spoken_form(utterance.text or "")


def speaker_of(utterance: Utterance) -> str:
    return utterance.speaker or utterance.id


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


def hold_out(utterances: list[Utterance], share: float) -> tuple[list[Utterance], list[Utterance]]:
    """Return (kept, held out): whole speakers where there are enough, else whole sentences.

    What a held-out speaker says that a kept one says too goes into neither list.
    """
    speakers = set(map(speaker_of, utterances))
    if _MIN_SPEAKERS <= len(speakers) < len(utterances):
        kept, held = _split(utterances, speaker_of, share)
        if 2 * len(without_sentences_of(kept, held)) < len(held):
            # All speakers read the same prompts, so training has to give some of them up.
            kept = without_sentences_of(_split(held, sentence_of, 2 * share)[1], kept)
        return kept, without_sentences_of(kept, held)
    return _split(utterances, sentence_of, share)


def keep_labelled(
    utterances: list[Utterance], share: float
) -> tuple[list[Utterance], list[Utterance]]:
    """Return (labelled, the rest): whole speakers where there are enough. No text has a say."""
    has_speakers = len(set(map(speaker_of, utterances))) >= _MIN_SPEAKERS
    rest, labelled = _split(utterances, speaker_of if has_speakers else lambda each: each.id, share)
    return labelled, rest


def keep_share(utterances: list[Utterance], share: float) -> list[Utterance]:
    return _split(utterances, lambda each: each.id, share)[1]


def without_sentences_of(
    others: Iterable[Utterance], utterances: list[Utterance]
) -> list[Utterance]:
    taken = set(map(sentence_of, others))
    return [each for each in utterances if sentence_of(each) not in taken]


def _split(
    utterances: list[Utterance], group_of: Callable[[Utterance], str], share: float
) -> tuple[list[Utterance], list[Utterance]]:
    names = sorted(set(map(group_of, utterances)), key=stable_fraction)
    chosen = set(names[: max(1, round(share * len(names)))])
    held = [each for each in utterances if group_of(each) in chosen]
    return [each for each in utterances if group_of(each) not in chosen], held
