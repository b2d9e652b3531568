"""What a graph's or a model's folder knows about words."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self

from espnet_ext.files import read_lines
from espnet_ext.lfmmi.units import Units
from espnet_ext.text.cleaner import CLEANER_FILE, Cleaner
from espnet_ext.text.lexicon import Lexicon
from espnet_ext.text.ngram import RESERVED_WORDS
from espnet_ext.text.orthography import Cleaning
from espnet_ext.text.spelling import JOINER


class Vocabulary(NamedTuple):
    units: Units
    lexicon: Lexicon  # empty if the units are letters
    cleaner: Cleaner

    @classmethod
    def read(cls, folder: Path) -> Self:
        units, file = Units.read(folder / "units.json"), folder / "lexicon.txt"
        lexicon = Lexicon.read_written(file) if file.exists() else Lexicon()
        return cls(units, lexicon.sounding(units.letters), _cleaner_of(folder))


def _cleaner_of(folder: Path) -> Cleaner:
    """A model of release 0.3.0 has none, and its vocabulary shows how its text was written."""
    if (folder / CLEANER_FILE).exists():
        return Cleaner.read(folder)
    words = [line.split()[0].lstrip(JOINER) for _, line in read_lines(folder / "words.txt")]
    cleaner = Cleaning().cleaner_for([word for word in words if word not in RESERVED_WORDS])
    return replace(cleaner, has_spaces=True, word_boundaries=True)
