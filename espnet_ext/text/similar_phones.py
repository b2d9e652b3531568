"""The nearest of a model's phones to one that its training lacked, by how they are articulated."""

import math
import unicodedata
from collections.abc import Collection

# A row for each manner, from stops to glides, and a column for each place, from the lips back.
# Where a cell has two, the second is voiced.
_CONSONANTS = """
    pb  -   -   td  -   ʈɖ  cɟ  kg  qɢ  ʔ
    -   -   -   ʦʣ  ʧʤ  -   ʨʥ  -   -   -
    ɸβ  fv  θð  sz  ʃʒ  ʂʐ  çʝ  xɣ  χʁ  hɦ
    -m  -ɱ  -   -n  -   -ɳ  -ɲ  -ŋ  -ɴ  -
    -   -   -ɾ  -r  -   -ɽ  -   -   -ʀ  -
    -   -   -ɫ  -l  -ɹ  -ɻ  -ʎ  -   -   -
    -w  -ʋ  -   -   -   -   -j  -ɰ  -   -
"""
# A row for each height, and a column from front to back. The second of a cell is rounded.
_VOWELS = """
    iy  ɨʉ  ɯu
    ɪʏ  -   -ʊ
    eø  əɵ  ɤo
    ɛœ  ɜɞ  ʌɔ
    æ   ɐ   -
    aɶ  -   ɑɒ
"""
_ARPABET = """AA ɑ AE æ AH ʌ AO ɔ AW a AY a B b CH ʧ D d DH ð EH ɛ ER ɜ EY e F f G g HH h IH ɪ IY i
    JH ʤ K k L l M m N n NG ŋ OW o OY ɔ P p R ɹ S s SH ʃ T t TH θ UH ʊ UW u V v W w Y j Z z ZH ʒ"""
_OTHER_SPELLINGS = "tʃ ʧ dʒ ʤ ts ʦ dz ʣ tɕ ʨ dʑ ʥ ɡ g ɚ ə ɝ ɜ ɕ ç ʑ ʝ"
_PAIRS = f"{_ARPABET} {_OTHER_SPELLINGS}".split()
_SYMBOL_OF = dict(zip(_PAIRS[::2], _PAIRS[1::2], strict=True))
_MANNER_WEIGHT, _VOICING_WEIGHT, _VOWEL_DISTANCE = 1.5, 0.7, 20


def _places(chart: str, first_row: int) -> dict[str, tuple[float, float, float]]:
    return {
        symbol: (_MANNER_WEIGHT * row, column, _VOICING_WEIGHT * side)
        for row, line in enumerate(chart.strip().splitlines(), first_row)
        for column, cell in enumerate(line.split())
        for side, symbol in enumerate(cell)
        if symbol != "-"
    }


_PLACES = _places(_CONSONANTS, 0) | _places(_VOWELS, _VOWEL_DISTANCE)


def nearest_phone(phone: str, known: Collection[str]) -> str | None:
    """For ARPAbet, IPA, and letters. None if nothing shows which phone is near."""
    if phone in known:
        return phone
    plain = {each: _plain(each) for each in sorted(known, key=lambda each: (len(each), each))}
    own = _plain(phone)
    if same := [each for each, name in plain.items() if own and name.casefold() == own.casefold()]:
        return same[0]
    charted = {each: place for each, name in plain.items() if (place := _place_of(name))}
    if not charted or not (wanted := _place_of(own)):
        return None
    return min(charted, key=lambda each: math.dist(charted[each], wanted))


def _plain(phone: str) -> str:
    """Without stress, tone, length and accents."""
    parts = phone if phone in _PLACES else unicodedata.normalize("NFD", phone)
    return "".join(x for x in parts if x.isalpha() and unicodedata.category(x) != "Lm")


def _place_of(plain: str) -> tuple[float, float, float] | None:
    """A diphthong counts as its first vowel."""
    return _PLACES.get(_SYMBOL_OF.get(plain) or plain[:1].lower())
