import random

import pytest

from espnet_ext.text.cleaner import Cleaner, spoken_form
from espnet_ext.text.lexicon import Lexicon
from espnet_ext.text.orthography import Cleaning, what_is_removed
from espnet_ext.text.scripts import is_unspaced_language, lacks_word_boundaries
from espnet_ext.text.spelling import in_pieces, joined

ORTHOGRAPHIES = {
    "Ohén:ton niá:": "ohén:ton niá:",
    "ja' ja k’aak'.": "ja' ja k'aak'",
    "ma˥ ma˧˥, ma˩": "ma˥ ma˧˥ ma˩",
    "Hawai‘i o‘zbek": "hawai‘i o‘zbek",
    "ශ්\u200dරී": "ශ්\u200dරී",
    "می\u200cروم": "می\u200cروم",
    "col·legi": "col·legi",
    "İyi iyi": "iyi iyi",
    "[tʃaŋ ma]": "tʃaŋ ma",
    "!an ǂkhoe": "!an ǂkhoe",
    "ג׳ירפה": "ג׳ירפה",
}
PROSE = {
    "He said: 'Don’t!' [noise] What?": "he said don't what",
    "‘Well-known’, <unk> at 10:30": "well known at 10 30",
    "Вол+ос, hy\u00adphen": "волос hyphen",
    "IŞIK ılık": "ışık ılık",
    "你好，世界。": "你好世界",
    "你好，世界OK": "你好世界ok",
}


def normalized(texts, **options):
    return list(map(Cleaning(True, **options).cleaner_for(texts), texts))


@pytest.mark.parametrize(("text", "right"), (ORTHOGRAPHIES | PROSE).items())
def test_letters_stay_and_punctuation_goes(text, right):
    assert normalized([text]) == [right]


def test_orthographies_survive_side_by_side():
    assert normalized(list(ORTHOGRAPHIES)) == list(ORTHOGRAPHIES.values())


def test_brackets_around_most_transcripts_hold_speech():
    assert normalized(["[ma ta]", "[ka]", "pa"]) == ["ma ta", "ka", "pa"]
    assert normalized(["[door slams]", "ka", "pa"]) == ["", "ka", "pa"]


def test_what_goes_is_counted_and_the_user_can_overrule_it():
    texts = ["Na: ni-ka, [cough] naN.", "ka: ni, ka=ni"]
    removed = what_is_removed(texts, Cleaning(True).cleaner_for(texts))
    assert removed == {":": 2, ",": 2, "-": 1, ".": 1, "[cough]": 1}
    assert normalized(texts, letters=":-N", not_letters="=") == ["Na: ni-ka naN", "ka: ni ka ni"]


@pytest.mark.parametrize(
    ("transcript", "text", "wanted"),
    [
        ("GO ON", "Well-known, ok?", "WELL KNOWN OK"),
        ("Yes, go.", "Well, ok?", "Well, ok"),
        ("你好", "再见， 朋友。", "再见朋友"),
        ("हिन्दी में", "किताब, है", "किताब है"),
        ("l'été [rire]", "[bruit] 'L’eau' [rire]", "l'eau [rire]"),
        ("no numbers", "3 cats", ""),
    ],
)
def test_other_text_takes_the_form_of_transcripts_that_are_used_as_written(
    transcript, text, wanted
):
    assert Cleaning().cleaner_for([transcript]).as_transcript(text) == wanted


@pytest.mark.parametrize("normalize", [True, False])
def test_cleaning_twice_changes_nothing_and_a_stored_cleaner_is_the_same(tmp_path, normalize):
    draw = random.Random(0)
    for _ in range(200):
        texts = ["".join(draw.choices("abİIı '’:!,.-˥你", k=12)) for _ in range(3)]
        cleaner = Cleaning(normalize).cleaner_for(texts)
        cleaner.write(tmp_path)
        once = list(map(cleaner, texts))
        assert list(map(Cleaner.read(tmp_path), once)) == once


def test_spoken_form_keeps_accents_and_inner_apostrophes():
    assert spoken_form("« L’E\u0301té… 'dix-sept', हिन्दी!") == "l'été dix sept हिन्दी"


@pytest.mark.parametrize("normalize", [True, False])
def test_a_mark_that_is_a_letter_has_a_unit_and_punctuation_has_none(normalize):
    cleaner = Cleaning(normalize).cleaner_for(["k'an kan.", "ka:n !an, an"])
    lexicon = Lexicon().sounding(cleaner.letters)
    spelt = ["".join(lexicon.pronounce(word)[0]) for word in ("k'an", "ka:n", "!an,", "kan.")]
    assert spelt == ["k'an", "ka:n", "!an", "kan"]


@pytest.mark.parametrize(
    ("transcripts", "is_unspaced"),
    [
        (["今天天气很好", "你好"], True),
        (["今天 天气 很 好", "你 好"], False),
        (["วันนี้อากาศดีมากเลย เราไปเที่ยวทะเลกันเถอะ"], True),
        (["วัน นี้ อากาศ ดี"], False),
        (["yes", "no", "internationalisation"], False),
    ],
)
def test_text_without_word_boundaries_is_told_from_text_that_was_cut(transcripts, is_unspaced):
    assert lacks_word_boundaries(transcripts) == is_unspaced


def test_language_codes_of_any_model():
    codes = ["zh", "zh-CN", "zho_Hans", "jpn_Jpan", "tha_Thai", "ja_XX", "fr", "jav_Latn", ""]
    assert list(map(is_unspaced_language, codes)) == [True] * 6 + [False] * 3


def test_a_sentence_is_cut_into_a_lexicons_words_or_else_letters_with_their_marks():
    pieces = in_pieces(["今天好，ดีมา", "[noise]"], Lexicon({"今天": [("j", "t")]}))
    assert [each.lstrip("\u2060") for each in pieces] == ["今天", "好，", "ดี", "ม", "า", "[noise]"]
    assert joined(pieces) == ["今天好，ดีมา", "[noise]"]
