"""The ways in which numbers that are written in digits may have been said."""

import re
from functools import partial

from num2words import num2words

_NUMBER = re.compile(r"(?P<digits>\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?P<ending>(?:st|nd|rd|th)\b)?")
_NUM2WORDS_CODES = {"kk": "kz"}  # where Whisper's code differs
_MAX_DIGITS = 15
_MAX_DIGITS_BY_LANGUAGE = {"am": 6}  # from a million on, num2words may never return
_YEARS_BY_ERA = ("ja",)  # num2words gives the year of an emperor's reign, which is another number


def readings(text: str, language: str) -> list[str]:
    """`text` with its numbers as cardinals, digit by digit, and as years, without repeats.

    `language` is one of Whisper's codes. English ordinals, such as "2nd", are ordinals in every
    reading. A number that cannot be spelt keeps its digits. A spelt one has a space on each side.
    """
    language = _NUM2WORDS_CODES.get(language, language)
    forms = "cardinal", "digits", "year"
    return list(dict.fromkeys(_NUMBER.sub(partial(_said, language, x), text) for x in forms))


def _said(language: str, form: str, number: re.Match[str]) -> str:
    digits = number["digits"].replace(",", "")
    if number["ending"]:
        words = [_spelt(digits, language, "ordinal") if language == "en" else ""]
    elif form == "digits":
        words = [_spelt(digit, language, "cardinal") for digit in digits]
    elif form == "year" and language not in _YEARS_BY_ERA:
        words = [_spelt(digits, language, "year") or _spelt(digits, language, "cardinal")]
    else:
        words = [_spelt(digits, language, "cardinal")]
    return f" {' '.join(words)} " if all(words) else number[0]


def _spelt(digits: str, language: str, form: str) -> str:
    """Empty if num2words cannot spell it."""
    if len(digits) > _MAX_DIGITS_BY_LANGUAGE.get(language, _MAX_DIGITS):
        return ""
    try:
        return num2words(int(digits), lang=language, to=form)
    except Exception:  # each language's module fails in a way of its own
        return ""
