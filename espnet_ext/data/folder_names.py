"""What the names of folders and lists say about parts and speakers."""

import re
from pathlib import Path

from espnet_ext.data.utterance import as_id, part_named

_NOT_A_SPEAKER = re.compile(
    r"(wav|flac|mp3|audio|video|media|clip|sound|recording)s?([-_]?(files|\d+k(hz)?))?"
    r"|wav(16|48)|data|corpus|(un)?transcribed",
    re.IGNORECASE,
)


def part_in_name(name: str) -> str | None:
    """As `part_named`, and also for a piece of a part, such as train-clean-100."""
    if re.fullmatch(r"train[-_]dev", name):  # ESPnet's dev set
        return "dev"
    piece = re.match(r"(train|dev|valid|validation)[-_.\d]", name)
    return part_named(piece[1] if piece else name)


def part_of_list(name: str, is_alone: bool) -> str | None:
    """Among several lists, the part may also follow a prefix, as in abui_test."""
    if (part := part_in_name(name)) or is_alone:
        return part
    ends = (name[separator.end() :] for separator in re.finditer(r"[-_. ]", name))
    return next(filter(None, map(_unmistakable_part, ends)), None)


def part_of_folder(folder: Path, root: Path) -> str | None:
    """That of the first folder below `root` that names one."""
    return next(filter(None, _parts(_names_below(root, folder))), None)


def part_and_speaker(file: Path, root: Path) -> tuple[str, str | None]:
    """The speaker is the first folder that names neither a part nor a kind of files, as wav does.

    Folders below the part's come first.
    """
    names = _names_below(root, file.parent)
    parts = _parts(names)
    first = next((index for index, part in enumerate(parts) if part), 0)
    speakers = (
        as_id(names[index])
        for index in (*range(first, len(names)), *range(first))
        if not parts[index] and not _NOT_A_SPEAKER.fullmatch(names[index])
    )
    return next(filter(None, parts), "train"), next(speakers, None)


def _parts(folders: tuple[str, ...]) -> list[str | None]:
    return [*map(part_in_name, folders[:1]), *map(_unmistakable_part, folders[1:])]


def _unmistakable_part(name: str) -> str | None:
    """Not for a speaker's session such as test2, or a story such as testimony."""
    return None if re.match(r"test[^\W_]", name, re.IGNORECASE) else part_in_name(name)


def _names_below(root: Path, folder: Path) -> tuple[str, ...]:
    depth = len(root.parts)
    return folder.parts[depth:] if folder.parts[:depth] == root.parts else ()
