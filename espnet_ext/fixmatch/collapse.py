"""Noticing that training on pseudo-labels has gone wrong."""

from collections.abc import Mapping

_MIN_ACCEPTED = 0.01
_MAX_EMPTY = _MAX_COMMONEST = 0.5


def signs_of_collapse(means: Mapping[str, float]) -> list[str]:
    """`means` are an epoch's training statistics."""
    signs = []
    if means.get("accepted", 1) < _MIN_ACCEPTED:
        signs.append(f"{means['accepted']:.1%} of the pseudo-labels pass the threshold")
    if means.get("empty", 0) > _MAX_EMPTY:
        signs.append(f"{means['empty']:.0%} of the prefixes are empty")
    if means.get("commonest", 0) > _MAX_COMMONEST:
        signs.append(f"{means['commonest']:.0%} of the pseudo-labels are the same token")
    return signs
