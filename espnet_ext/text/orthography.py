"""Learning from a corpus's transcripts which marks are letters, and how they are written."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import regex

from espnet_ext.text.cleaner import APOSTROPHES, BRACKETED, LETTERS, Cleaner
from espnet_ext.text.scripts import lacks_word_boundaries

_MARK = regex.compile(rf"[^\s{LETTERS}]")
# Joiners that shape letters, Hebrew's geresh and gershayim, and the Armenian apostrophe.
_ALWAYS_LETTERS = "\u200c\u200d׳״՚"
# These mark length, clicks, stops, nasals or tone in some orthographies, and in others they are
# punctuation. Punctuation seldom stands right before a small letter.
_SOMETIMES_LETTERS = regex.compile(r"([:·∙꞉꞊!?=@^~|↑↓])(\p{Ll})?")
_LEAST_SHARE_BEFORE_A_LETTER = 0.2
_OPENING = rf"(?<![{LETTERS}])[{APOSTROPHES}](?=[{LETTERS}])"
_CLOSING = rf"(?<=\S)[{APOSTROPHES}’](?![{LETTERS}])"
_AT_AN_EDGE, _QUOTATION = (
    regex.compile(f"{_OPENING}|{_CLOSING}"),
    regex.compile(f"{_OPENING}.*?{_CLOSING}"),
)


@dataclass(frozen=True)
class Cleaning:
    """What the user asks for.

    Attributes:
        normalize: lower case, without punctuation or tags. Otherwise transcripts stay as written.
        letters, not_letters: marks that are, or are not, letters, whatever the transcripts suggest.
    """

    normalize: bool = False
    letters: str = ""
    not_letters: str = ""

    def cleaner_for(self, transcripts: Sequence[str]) -> Cleaner:
        characters = set().union(*transcripts)
        cases = any(map(str.islower, characters)), any(map(str.isupper, characters))
        is_all_bracketed = [bool(BRACKETED.fullmatch(text.strip())) for text in transcripts]
        cleaner = Cleaner(
            bracketed_speech=2 * sum(is_all_bracketed) > len(transcripts),
            dotless_i="ı" in characters,
            has_digits=any(map(str.isdecimal, characters)),
            has_spaces=any(cases) or any(len(text.split()) > 1 for text in transcripts),
        )
        speech = [cleaner.without_tags(text) for text in transcripts]
        letters = (_marks_used_as_letters(speech) | set(self.letters)) - set(self.not_letters)
        cleaner = replace(cleaner, word_boundaries=not lacks_word_boundaries(speech))
        if self.normalize:
            if "’" in letters:
                letters = letters - {"’"} | {"'"}
            is_named = bool(set(self.letters) & set(f"{APOSTROPHES}’"))
            return replace(
                cleaner,
                letters=_in_order(letters),
                edge_apostrophes=is_named or _has_edge_apostrophes(speech),
            )
        bracketed = {each for text in transcripts for each in BRACKETED.findall(text)}
        has_lower, has_upper = (
            any(map(is_case, set().union(*speech))) for is_case in (str.islower, str.isupper)
        )
        return replace(
            cleaner,
            case="mixed" if has_lower == has_upper else "lower" if has_lower else "upper",
            letters=_in_order(letters),
            punctuation=_in_order(_count_marks(speech).keys() - letters),
            tags=sorted(filter(cleaner.is_tag, bracketed)),
            edge_apostrophes=any(map(_AT_AN_EDGE.search, speech)),
        )


def what_is_removed(transcripts: Sequence[str], cleaner: Cleaner) -> Counter[str]:
    """How often `cleaner` takes each mark and each tag out of `transcripts`."""
    speech = [cleaner.without_tags(text).replace("’", "'") for text in transcripts]
    bracketed = (each for text in transcripts for each in BRACKETED.findall(text))
    marks = _count_marks(speech) - _count_marks(map(cleaner, transcripts))
    return marks + Counter(filter(cleaner.is_tag, bracketed))


def _count_marks(texts: Iterable[str]) -> Counter[str]:
    return Counter(mark for text in texts for mark in _MARK.findall(text))


def _marks_used_as_letters(transcripts: Sequence[str]) -> set[str]:
    counts = _count_marks(transcripts)
    before_a_letter = Counter(
        mark for text in transcripts for mark, letter in _SOMETIMES_LETTERS.findall(text) if letter
    )
    return counts.keys() & set(f"{APOSTROPHES}’{_ALWAYS_LETTERS}") | {
        mark
        for mark, count in before_a_letter.items()
        if count >= _LEAST_SHARE_BEFORE_A_LETTER * counts[mark]
    }


def _has_edge_apostrophes(transcripts: Sequence[str]) -> bool:
    """Quotation marks come in pairs, and a letter does so only by chance."""
    at_edges = sum(len(_AT_AN_EDGE.findall(text)) for text in transcripts)
    in_pairs = 2 * sum(len(_QUOTATION.findall(text)) for text in transcripts)
    return 2 * in_pairs < at_edges


def _in_order(marks: Iterable[str]) -> str:
    return "".join(sorted(marks))
