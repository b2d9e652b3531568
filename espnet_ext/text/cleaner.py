"""The one way in which text takes the form of a corpus's transcripts.

Training, `align`, LM text, translations and Whisper's text all go through it. `orthography.py`
chooses its settings for a corpus, and the model folder keeps them.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import regex

from espnet_ext.config import build
from espnet_ext.files import read_json, write_json
from espnet_ext.text.normalize import split_words
from espnet_ext.text.scripts import UNSPACED_SCRIPTS

CLEANER_FILE = "cleaner.json"
# For use inside a character class: letters, accents, digits, and IPA's signs for tone and length.
LETTERS = r"\p{L}\p{M}\p{N}\u02b0-\u02ff\ua700-\ua71f"
APOSTROPHES = "'‘`´"
BRACKETED = regex.compile(r"<[^<>]*>|\[[^][]*\]")
_PHONETIC_LETTER = regex.compile(r"[\u0250-\u02ffŋθðβχ]")
# Soft hyphens, marks of writing direction and their like, and Russian corpora's + for stress.
_SILENT = regex.compile(
    r"[\u00ad\u061c\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]|\+(?=[аеёиоуыэюя])",
    regex.IGNORECASE,
)
_DIGIT = regex.compile(r"\d")


@dataclass(frozen=True)
class Cleaner:
    """Call it on a line of text. It keeps letters and digits, and of the rest only what it names.

    Attributes:
        case: "mixed" leaves the letter case as it is.
        letters: marks that are letters of this orthography, and capitals that keep their case.
        punctuation: other marks that the transcripts keep. They have no sound.
        tags: those that the transcripts keep, such as [noise].
        edge_apostrophes: a word can begin or end with one. Otherwise those are quotation marks.
        bracketed_speech: brackets hold what was said, as in phonetic transcripts, and no tags.
        dotless_i: I is the capital of ı, as in Turkish.
        has_digits, has_spaces: whether the transcripts have any.
        word_boundaries: spaces mark where words end, so that a WER means something.
    """

    case: Literal["lower", "upper", "mixed"] = "lower"
    letters: str = "'"
    punctuation: str = ""
    tags: Sequence[str] = ()
    edge_apostrophes: bool = False
    bracketed_speech: bool = False
    dotless_i: bool = False
    has_digits: bool = True
    has_spaces: bool = True
    word_boundaries: bool = True

    def __call__(self, text: str) -> str:
        words: list[str] = []
        start = 0
        for found in BRACKETED.finditer(text):
            if self.is_tag(found[0]):
                words += self._words(text[start : found.start()])
                if found[0] in self.tags:
                    words.append(found[0])
                start = found.end()
        words += self._words(text[start:])
        return (" " if self.has_spaces else "").join(words)

    def without_tags(self, text: str) -> str:
        return BRACKETED.sub(lambda found: " " if self.is_tag(found[0]) else found[0], text)

    def as_written(self, text: str) -> str:
        """With its case and punctuation, for a decoder that can write those."""
        return " ".join(split_words(_SILENT.sub("", self.without_tags(text))))

    def letters_of(self, piece: str) -> str:
        """Of any piece of a line: its letters in the transcripts' case, and spaces for the rest."""
        piece = _SILENT.sub("", piece)
        piece = piece if "’" in self.letters + self.punctuation else piece.replace("’", "'")
        return self._not_letters.sub(" " if self.has_spaces else "", self._in_case(piece))

    def as_transcript(self, prose: str) -> str:
        """Empty if it has digits and the transcripts spell their numbers, which we cannot do."""
        return "" if not self.has_digits and _DIGIT.search(prose) else self(prose)

    def is_tag(self, bracketed: str) -> bool:
        if bracketed in self.tags:
            return True
        return not (self.bracketed_speech or _PHONETIC_LETTER.search(bracketed))

    def write(self, folder: Path) -> None:
        write_json(folder / CLEANER_FILE, asdict(self))

    @classmethod
    def read(cls, folder: Path) -> Cleaner:
        return build(cls, read_json(folder / CLEANER_FILE), folder / CLEANER_FILE)

    def _words(self, text: str) -> list[str]:
        text = " ".join(split_words(_SILENT.sub("", text)))
        if "’" not in self.letters + self.punctuation:
            text = text.replace("’", "'")
        text = self._in_case(text)
        if not self.word_boundaries:
            text = self._unwanted_inside_a_run.sub("", text)
        words = split_words(self._unwanted.sub(" ", text))
        if not self.edge_apostrophes:
            words = [word.strip(APOSTROPHES) for word in words]
        return [word for word in words if self._more_than_a_mark.search(word)]

    def _in_case(self, text: str) -> str:
        if self.case == "upper":
            return (text.replace("i", "İ") if self.dotless_i else text).upper()
        if self.case == "mixed":
            return text
        return self._not_kept_capitals.sub(lambda found: self._lower(found[0]), text)

    def _lower(self, text: str) -> str:
        text = text.replace("İ", "i")  # Python would add a second dot
        return (text.replace("I", "ı") if self.dotless_i else text).lower()

    @cached_property
    def _not_kept_capitals(self) -> regex.Pattern[str]:
        capitals = "".join(filter(str.isupper, self.letters))
        return regex.compile(f"[^\\n{capitals}]+")

    @cached_property
    def _not_letters(self) -> regex.Pattern[str]:
        # The mark for broken UTF-8 counts as a letter, so that a search must pay for writing it.
        return regex.compile(f"[^{LETTERS}\ufffd{regex.escape(self.letters + self.punctuation)}]+")

    @cached_property
    def _unwanted(self) -> regex.Pattern[str]:
        return regex.compile(f"[^ {LETTERS}{regex.escape(self.letters + self.punctuation)}]+")

    @cached_property
    def _unwanted_inside_a_run(self) -> regex.Pattern[str]:
        """Where words have no spaces between them, a comma must not leave one."""
        return regex.compile(f"(?<=[{UNSPACED_SCRIPTS}]){self._unwanted.pattern}")

    @cached_property
    def _more_than_a_mark(self) -> regex.Pattern[str]:
        return regex.compile(f"[{LETTERS}{regex.escape(self.punctuation)}]")


# Lower case without punctuation or tags, for the known corpora whose transcripts are prose.
spoken_form = Cleaner()
