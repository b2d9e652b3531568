"""Words that a lexicon lacks, and phones that a model lacks."""

import random

import pytest

from espnet_ext.alignment.pronouncer import Pronouncer
from espnet_ext.text.letter_to_sound import LetterToSound
from espnet_ext.text.lexicon import Lexicon
from espnet_ext.text.similar_phones import nearest_phone

# A made-up orthography with two letters for a phone, two phones for a letter, and a soft c.
SYLLABLES = {"sha": "SH A", "xo": "K S O", "ci": "S I", "ca": "K A", "so": "S O", "ti": "T I"}


def test_new_words_follow_the_rules_of_the_lexicon():
    draw = random.Random(0)
    words = sorted({tuple(draw.choices([*SYLLABLES], k=draw.randint(2, 5))) for _ in range(400)})
    entries = {"".join(x): [tuple(" ".join(map(SYLLABLES.get, x)).split())] for x in words}
    unseen = {word: entries.pop(word) for word in list(entries)[::10]}
    pronounce = LetterToSound(Lexicon(entries))
    assert {word: [pronounce(word.upper())] for word in unseen} == unseen
    assert pronounce("中") == ()


@pytest.mark.parametrize(
    ("phone", "known", "nearest"),
    [
        ("ZH", "SH Z JH S AH", "SH"),
        ("AH0", "AA AH AE", "AH"),
        ("ʒ", "ʃ t a", "ʃ"),
        ("tʰ", "d t k", "t"),
        ("dʒ", "tʃ d a", "tʃ"),
        ("yː", "i u j", "i"),
        ("É", "a e", "e"),
        ("q", "k u", "k"),
        ("中", "a k", None),
        ("\u0301", "a '", None),
    ],
)
def test_the_nearest_phone(phone, known, nearest):
    assert nearest_phone(phone, known.split()) == nearest


def test_every_word_but_a_number_gets_phones_that_the_model_has():
    entries = {"pleasure": "P L EH ZH ER", "pet": "P EH T", "let": "L EH T", "tell": "T EH L"}
    lexicon = Lexicon({word: [tuple(phones.split())] for word, phones in entries.items()})
    pronounce = Pronouncer(["SIL", "P", "L", "EH", "SH", "ER", "T"], lexicon)
    assert pronounce("Pleasure") == [("P", "L", "EH", "SH", "ER")]
    assert pronounce("pell") == [("P", "EH", "L")] and pronounce("21") == []
    assert pronounce.as_text(["L", "EH", "T"]) == "let" and pronounce.as_text(["T", "L"]) == "/T L/"
