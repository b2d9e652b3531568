"""The one exception that commands show without a traceback."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A fault in the user's data, options or set-up. The message names the cause and remedy."""


def unknown_name(kind: str, name: object, known: Iterable[str]) -> str:
    """Say that `name` is not one of `known`, and suggest the nearest."""
    names = sorted(known)
    nearest = difflib.get_close_matches(str(name), names, n=1)
    hint = f"did you mean '{nearest[0]}'?" if nearest else f"choose from: {', '.join(names)}"
    return f"unknown {kind} '{name}'; {hint}"


def examples(names: Iterable[str], most: int = 5) -> str:
    """The first few of `names`, for a message."""
    listed = list(names)
    rest = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest
