"""Text as it is compared and counted."""

import re
import unicodedata

# Noise tags, and the stress marks of Russian corpora.
_MARKUP = re.compile(r"<[^<>]*>|\[[^][]*\]|\+(?=[аеёиоуыэюя])", re.IGNORECASE)


def split_words(text: str) -> list[str]:
    """Split at any white space, with composed and decomposed letters made the same."""
    return unicodedata.normalize("NFC", text).split()


def spoken_form(text: str) -> str:
    """Lower case without punctuation, for corpora whose transcripts are written prose."""
    kept = (
        letter if letter == "'" or unicodedata.category(letter)[0] in "LMN" else " "
        for letter in text.lower().replace("\u2019", "'")
    )
    return " ".join(filter(None, (word.strip("'") for word in split_words("".join(kept)))))


def without_markup(text: str) -> str:
    """The spoken form of a transcript that may also hold tags such as [noise]."""
    return spoken_form(_MARKUP.sub(lambda found: " " * (found[0] != "+"), text))
