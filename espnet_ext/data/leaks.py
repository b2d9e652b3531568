"""Keeping the target's dev and test sentences out of what is trained on."""

import re
from collections.abc import Iterable
from pathlib import Path

from espnet_ext.data.tables import read_table
from espnet_ext.text.normalize import spoken_form

_LONG_LETTERS = 25  # a shorter sentence turns up inside others by chance


class HeldOutSentences:
    """`text in held_out` if it is one of them or holds a long one, in any case and spacing."""

    def __init__(self, sentences: Iterable[str]) -> None:
        self._all = set(map(_letters, sentences)) - {""}
        self._long: dict[str, list[str]] = {}
        for sentence in self._all:
            if len(sentence) >= _LONG_LETTERS:
                self._long.setdefault(sentence[:_LONG_LETTERS], []).append(sentence)

    @classmethod
    def of(cls, data: Path) -> "HeldOutSentences":
        parts = [data / "dev", *data.glob("test*")]
        return cls(text for part in parts for text in read_table(part / "text").values())

    def __contains__(self, text: str) -> bool:
        letters = _letters(text)
        return letters in self._all or any(
            letters.startswith(sentence, start)
            for start in range(len(letters) - _LONG_LETTERS + 1)
            for sentence in self._long.get(letters[start : start + _LONG_LETTERS], ())
        )


def _letters(text: str) -> str:
    return re.sub("[ ']", "", spoken_form(text))
