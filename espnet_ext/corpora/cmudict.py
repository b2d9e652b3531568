"""Carnegie Mellon University's pronouncing dictionary of American English (BSD licence)."""

from pathlib import Path

from espnet_ext.corpora.download import fetch_debian_packages, fetch_tarball
from espnet_ext.errors import InputError
from espnet_ext.text.lexicon import Lexicon

_URL = "https://github.com/cmusphinx/cmudict/archive/refs/heads/master.tar.gz"


def download(destination: Path) -> None:
    if not fetch_debian_packages(["pocketsphinx-en-us"], destination):
        fetch_tarball(_URL, destination)


def read_cmudict(folder: Path) -> Lexicon:
    """Without stress marks, and without abbreviations such as "a.m.", which no transcript has."""
    file = min(folder.rglob("cmudict*.dict"), default=None)
    if file is None:
        raise InputError(f"{folder} does not hold cmudict.dict")
    entries = without_stress(Lexicon.read(file)).entries
    return Lexicon({word: entries[word] for word in entries if word.replace("'", "").isalpha()})


def without_stress(lexicon: Lexicon) -> Lexicon:
    return Lexicon(
        {
            word: sorted({tuple(phone.rstrip("012") for phone in each) for each in known})
            for word, known in lexicon.entries.items()
        }
    )
