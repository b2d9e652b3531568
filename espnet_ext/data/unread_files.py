"""Naming the files of a source that were passed over, and may hold transcripts or speech."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from espnet_ext.data.audio import is_audio
from espnet_ext.data.utterance import Source
from espnet_ext.errors import examples

_NO_TRANSCRIPT = re.compile(
    r"(readme|licen[cs]e|copying|changelog)\b.*|thumbs\.db|desktop\.ini|~\$.*"
    r"|.*\.(jpe?g|png|gif|pfsx|pk|py|sh|md5)|.*\.eaf\.\d+",  # .pfsx and .eaf.001 are ELAN's
    re.IGNORECASE,
)


def note_unread(source: Source, files: Iterable[Path]) -> None:
    """One note for each kind of file, so that many of one kind do not hide another."""
    by_suffix = defaultdict(list)
    for file in files:
        if not is_audio(file) and not _NO_TRANSCRIPT.fullmatch(file.name):
            by_suffix[file.suffix.lower()].append(str(file))
    for names in by_suffix.values():
        source.notes.append(f"not read, but may hold transcripts or speech: {examples(names)}")
