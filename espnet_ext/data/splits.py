"""Splits that are the same on every machine, share no sentence, and stay put as a corpus grows."""

import hashlib
from collections.abc import Callable, Container, Iterable
from typing import NamedTuple

from espnet_ext.data.near_copies import SentenceIndex
from espnet_ext.data.utterance import Utterance
from espnet_ext.text.cleaner import spoken_form

_MIN_SPEAKERS = 5  # with fewer, holding one out would cost too much of the training set
_LEAST_SURVIVING_SHARE = 0.25
GroupOf = Callable[[Utterance], str]


class Division(NamedTuple):
    kept: list[Utterance]
    held: list[Utterance]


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


def hold_out(
    utterances: list[Utterance],
    share: float,
    kept_before: Container[str] = (),
    held_before: Container[str] = (),
) -> Division:
    """Hold out whole speakers where there are enough, and else whole sentences.

    The ids in `kept_before` and `held_before` never change sides. An utterance is on neither side
    if it cannot stay on its own without being a near copy of one on the other.
    """
    earlier = Division(
        *([each for each in utterances if each.id in ids] for ids in (kept_before, held_before))
    )
    if not earlier.held:
        earlier = Division([], [])
    by_speaker = _splits_by_speaker(utterances, earlier)

    def divide(exact: bool) -> Division:
        if by_speaker:
            drawn = _draw(utterances, speaker_of, share, earlier)
        else:
            unheard = without_copies_of(earlier.kept + earlier.held, utterances, exact)
            drawn = _draw(utterances, sentence_of, share, earlier, unheard)
        return _kept_apart(drawn, earlier, share if by_speaker else None, exact)

    # Where nearly all sentences are near copies, as in "now please repeat after me the word ...",
    # only whole sentences can be kept apart.
    if earlier.held:
        surviving = without_copies_of(earlier.held, earlier.kept)
        return divide(exact=len(surviving) < _LEAST_SURVIVING_SHARE * len(earlier.kept))
    apart = divide(exact=False)
    if len(apart.kept) < _LEAST_SURVIVING_SHARE * len(utterances):
        return divide(exact=True)
    return apart


def keep_labelled(
    utterances: list[Utterance], share: float
) -> tuple[list[Utterance], list[Utterance]]:
    """Return (labelled, the rest): whole speakers where there are enough.

    The choice does not depend on the transcripts.
    """
    has_speakers = len(set(map(speaker_of, utterances))) >= _MIN_SPEAKERS
    rest, labelled = _draw(utterances, speaker_of if has_speakers else _id_of, share)
    return labelled, rest


def keep_share(utterances: list[Utterance], share: float) -> list[Utterance]:
    return _draw(utterances, _id_of, share).held


def without_copies_of(
    others: Iterable[Utterance], utterances: list[Utterance], exact: bool = False
) -> list[Utterance]:
    """The `utterances` whose sentence none of `others` repeats. The smaller side is indexed."""
    texts, other_texts = ([each.text or "" for each in side] for side in (utterances, list(others)))
    if len(other_texts) < len(texts):
        index = SentenceIndex(other_texts, exact)
        copies = {position for position, text in enumerate(texts) if text in index}
    else:
        copies = SentenceIndex(texts, exact).copied_by(other_texts)
    return [each for position, each in enumerate(utterances) if position not in copies]


def _id_of(utterance: Utterance) -> str:
    return utterance.id


def _splits_by_speaker(utterances: list[Utterance], earlier: Division) -> bool:
    """Once split by sentence, a corpus stays so: its first speakers are all in training."""
    if not set(map(speaker_of, earlier.kept)).isdisjoint(map(speaker_of, earlier.held)):
        return False
    return _MIN_SPEAKERS <= len(set(map(speaker_of, utterances))) < len(utterances)


def _draw(
    utterances: list[Utterance],
    group_of: GroupOf,
    share: float,
    earlier: Division | None = None,
    candidates: list[Utterance] | None = None,
) -> Division:
    """A new utterance follows its group. New groups are held out until `share` of all groups is.

    Only the groups of `candidates` can be newly held out. By default, any can.
    """
    kept_ids = {each.id for each in earlier.kept} if earlier else set()
    held_groups = set(map(group_of, earlier.held)) if earlier else set()
    groups = list(map(group_of, utterances))
    kept_groups = {group for each, group in zip(utterances, groups) if each.id in kept_ids}
    open_groups = set(groups if candidates is None else map(group_of, candidates))
    new_groups = sorted(open_groups - kept_groups - held_groups, key=stable_fraction)
    wanted = max(1, round(share * len(set(groups))))
    held_groups.update(new_groups[: max(wanted - len(held_groups), 0)])
    division = Division([], [])
    for each, group in zip(utterances, groups, strict=True):
        is_held = group in held_groups and each.id not in kept_ids
        (division.held if is_held else division.kept).append(each)
    return division


def _kept_apart(
    drawn: Division, earlier: Division, speaker_share: float | None, exact: bool
) -> Division:
    """Resolve near copies across the split. Earlier held-out utterances win, and then training.

    `speaker_share` is the share of speakers that were held out, or None for a split by sentence.
    """
    old_ids = {each.id for each in earlier.held}
    new = [each for each in drawn.held if each.id not in old_ids]
    kept = without_copies_of(earlier.held, drawn.kept, exact)
    unique = without_copies_of(kept, new, exact)
    if not earlier.held and 2 * len(unique) < len(new):
        # Most sentences recur, as when all read the same prompts, so training has to give some up.
        given_up = _draw(new, sentence_of, 2 * speaker_share).held if speaker_share else new
        kept = without_copies_of(given_up, kept, exact)
        unique = without_copies_of(kept, new, exact)
    held = earlier.held + unique
    if not speaker_share:  # training may hear these speakers, so it takes what it can
        held_ids = {each.id for each in held}
        kept += without_copies_of(held, [each for each in new if each.id not in held_ids], exact)
    return Division(kept, held)
