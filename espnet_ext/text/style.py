"""Written text in the form of a corpus's transcripts."""

import unicodedata
from collections.abc import Iterable

from espnet_ext.text.normalize import split_words


class Style:
    """Keeps only the letter cases, punctuation and spacing that the transcripts have."""

    def __init__(self, transcripts: Iterable[str]) -> None:
        self._known = known = set().union(*transcripts)
        has_lower, has_upper = (any(map(case, known)) for case in (str.islower, str.isupper))
        self._case = str if has_lower == has_upper else str.lower if has_lower else str.upper
        self._space = " " if " " in known or has_lower or has_upper else ""
        self.has_digits = any(map(str.isdigit, known))

    def __call__(self, text: str) -> str:
        """Empty if it has digits and the transcripts spell numbers, as we cannot."""
        return "" if not self.has_digits and any(map(str.isdigit, text)) else self.restyled(text)

    def restyled(self, text: str) -> str:
        kept = (
            letter if letter in self._known or unicodedata.category(letter)[0] in "LMN" else " "
            for letter in self._case(text.replace("\u2019", "'") if "'" in self._known else text)
        )
        return self._space.join(filter(None, (w.strip("'") for w in split_words("".join(kept)))))
