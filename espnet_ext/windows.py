"""Taking a stream in pieces that are large enough for fast work, and small enough for memory."""

from collections.abc import Callable, Iterable, Iterator


def in_windows[Item](
    items: Iterable[Item], size_of: Callable[[Item], int], size: int
) -> Iterator[list[Item]]:
    """A window ends with the item that brings it to `size`."""
    window: list[Item] = []
    total = 0
    for item in items:
        window.append(item)
        total += size_of(item)
        if total >= size:
            yield window
            window, total = [], 0
    if window:
        yield window
