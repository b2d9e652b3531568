"""File names that a line of UTF-8 text cannot hold, such as those from old Windows archives."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from espnet_ext.config import require

_STRAY_BYTE = re.compile("[\udc80-\udcff]")  # how Python holds a byte that is not UTF-8


class _HasPath(Protocol):
    path: str


def printable(text: str) -> str:
    """Bytes that are not UTF-8 become %XX, as in a URL."""
    return _STRAY_BYTE.sub(lambda byte: f"%{ord(byte[0]) & 0xFF:02X}", text)


def require_plain_name(folder: Path) -> None:
    """For an output folder, whose path will stand in manifests and tables."""
    path = str(folder.absolute())
    require(_is_plain(path), f"the path {printable(path)!r} is not one line of UTF-8; name another")


def link_odd_names(utterances: Iterable[_HasPath], folder: Path) -> None:
    """Point each utterance whose path cannot be written down at a link to it in `folder`."""
    links: dict[str, Path] = {}
    for each in utterances:
        if _is_plain(each.path):
            continue
        if each.path not in links:
            suffix = Path(each.path).suffix
            link = folder.absolute() / f"link{len(links)}{suffix if _is_plain(suffix) else ''}"
            folder.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(each.path)
            links[each.path] = link
        each.path = str(links[each.path])


def _is_plain(path: str) -> bool:
    return not _STRAY_BYTE.search(path) and path.splitlines() == [path.strip()]
