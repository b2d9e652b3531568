"""Scripts that put no spaces between words, such as Chinese and Thai."""

from collections.abc import Container, Iterator, Sequence

import regex

# For use inside a character class.
IDEOGRAPHS = r"\p{Han}"
UNSPACED_SCRIPTS = IDEOGRAPHS + (
    r"\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}\p{Yi}"
)
_UNSPACED_LANGUAGES = regex.compile(
    r"(zh|zho|cmn|yue|ja|jpn|th|tha|lo|lao|km|khm|my|mya|bo|bod|dz|dzo)([_-].*)?", regex.IGNORECASE
)
_UNSPACED_LETTER = regex.compile(f"[{UNSPACED_SCRIPTS}]")
_LETTER_WITH_ITS_MARKS = regex.compile(r"\p{P}*\X\p{P}*")  # punctuation has no sound of its own
# Mean letters between two spaces, above which they hold more than one word.
_LONGEST_IN_UNSPACED_SCRIPTS, _LONGEST_IN_ANY_SCRIPT = 10, 20
_LONGEST_ENTRY = 12  # letters of a lexicon's word that is looked for inside a run of letters


def is_unspaced_language(code: str) -> bool:
    """For two- and three-letter codes, also with a region or script as in zh-CN and zho_Hans."""
    return bool(_UNSPACED_LANGUAGES.fullmatch(code))


def lacks_word_boundaries(transcripts: Sequence[str]) -> bool:
    """False for Chinese or Thai that has been cut into words."""
    words = sum(len(text.split()) for text in transcripts)
    letters = sum(len(word) for text in transcripts for word in text.split())
    in_unspaced_scripts = sum(len(_UNSPACED_LETTER.findall(text)) for text in transcripts)
    if 2 * in_unspaced_scripts > letters:
        return words < 2 * len(transcripts) or letters > _LONGEST_IN_UNSPACED_SCRIPTS * words
    return letters > _LONGEST_IN_ANY_SCRIPT * words


def pieces_of(run: str, entries: Container[str]) -> Iterator[str]:
    """Cut a run of letters into the longest of a lexicon's `entries`, or else single letters."""
    letters = _LETTER_WITH_ITS_MARKS.findall(run)
    start = 0
    while start < len(letters):
        ends = range(min(start + _LONGEST_ENTRY, len(letters)), start + 1, -1)
        end = next((end for end in ends if "".join(letters[start:end]) in entries), start + 1)
        yield "".join(letters[start:end])
        start = end
