"""Text as it is compared and counted."""

import unicodedata


def split_words(text: str) -> list[str]:
    """Split at any white space, with composed and decomposed letters made the same."""
    return unicodedata.normalize("NFC", text).split()
