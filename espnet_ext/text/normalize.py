"""Text as it is compared and counted."""

import re
import unicodedata

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f]")


def split_words(text: str) -> list[str]:
    """Split at any white space, with composed and decomposed letters made the same."""
    return unicodedata.normalize("NFC", text).split()


def one_line(decoded: str) -> str:
    """What a decoder of bytes has written, without control characters and with single spaces."""
    return " ".join(split_words(_CONTROL_CHARACTERS.sub(" ", decoded)))
