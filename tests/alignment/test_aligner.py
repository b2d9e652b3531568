"""Times and statuses on the toy language, whose true times are known."""

import numpy as np
import pytest

from espnet_ext.alignment import aligner, passage_search
from espnet_ext.alignment.descriptions import misfit_of, reading_lines
from espnet_ext.errors import InputError
from tests.alignment.toy_aligner import spoken, toy_aligner
from tests.speech import RATE, WORDS

PASSAGE = "bak dio kad ibo ki oda"


def marks(text, passage=PASSAGE):
    reading = toy_aligner().check(spoken(text)[0], passage)
    return [(word.word, word.status) for word in reading.words if word.status != "correct"]


def test_times_are_exact_and_nothing_is_warned_of():
    blocks, times = spoken(PASSAGE)
    alignment = toy_aligner().align(blocks, "Bak, dio; kad ibo - ki [noise] oda!")
    assert [word.label for word in alignment.words] == PASSAGE.split()
    assert "".join(phone.label for phone in alignment.phones) == PASSAGE.replace(" ", "")
    assert np.abs(np.array([word[1:3] for word in alignment.words]) - times).mean() < 0.02
    assert not misfit_of(alignment)


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        (PASSAGE, []),
        ("bak dio ibo ki oda", [("kad", "skipped")]),
        ("kad ibo ki oda", [("bak", "skipped"), ("dio", "skipped")]),
        ("bak dio kad ibo", [("ki", "not_reached"), ("oda", "not_reached")]),
        ("bak dio dio kad ibo ki oda", [("dio", "repeated")]),
        ("bak dio kad dio kad ibo ki oda", [("dio", "repeated"), ("kad", "repeated")]),
        ("bak dio kad aba ibo ki oda", [("aba", "inserted")]),
        ("bak dio bib ibo ki oda", [("kad", "misread")]),
        ("bak dio kid ibo ki oda", [("kad", "misread")]),
    ],
)
def test_each_miscue_gets_its_status(said, expected):
    assert marks(said) == expected


def test_a_misread_word_says_what_was_heard_and_does_not_count():
    blocks, times = spoken("bak dio kid ibo")
    reading = toy_aligner().check(blocks, "Bak, dio kad ibo.\nKi oda")
    assert "".join(word.written for word in reading.words) == "Bak, dio kad ibo.\nKi oda"
    assert "dio [kad: misread as kid] ibo [ki: not_reached]" in list(reading_lines("a", reading))[1]
    minutes = (times[-1][1] - times[0][0]) / 60
    assert reading.words_correct_per_minute == pytest.approx(3 / minutes, rel=0.03)


def test_a_reader_who_stops_keeps_the_times_of_what_was_read():
    blocks, times = spoken("bak dio kad")
    alignment = toy_aligner().align(blocks, f"{PASSAGE} do ab")
    np.testing.assert_allclose([word[1:3] for word in alignment.words], times, atol=0.04)
    assert misfit_of(alignment) == "5 words are not spoken ('ibo ki oda do ...')"


def test_no_word_spans_a_pause():
    (first,), (second,) = spoken("bak dio")[0], spoken("ki oda")[0]
    pause = np.random.default_rng(0).normal(0, 0.003, 3 * RATE).astype(np.float32)
    words = toy_aligner().align([first, pause, second], "bak diok ki oda").words
    assert len(words) == 4 and max(word.end - word.start for word in words) < 0.8


def test_a_wrong_text_is_said_not_to_fit():
    alignment = toy_aligner().align(spoken("bak kad bak kad bak kad")[0], "dio ibo do dio ibo")
    assert misfit_of(alignment) and len(alignment.words) == len(alignment.misfits)


def test_a_number_or_a_foreign_word_matches_any_speech_and_an_accent_its_letter():
    blocks, times = spoken("bak oda ki dio kad")
    words = toy_aligner().align(blocks, "bák 21 ki 中 kad").words
    np.testing.assert_allclose([word[1:3] for word in words], times, atol=0.05)
    with pytest.raises(InputError, match="no pronunciation for 中, 文"):
        toy_aligner().align(blocks, "中 文")


@pytest.mark.parametrize("samples", [0, 10, 4000])
def test_silence_has_no_words(samples):
    reading = toy_aligner().check([np.zeros(samples, np.float32)], "bak dio")
    assert reading.count("not_reached") == 2 and reading.words_correct_per_minute == 0


def test_an_empty_text_leaves_all_speech_untranscribed():
    alignment = toy_aligner().align(spoken(PASSAGE)[0], " - ")
    assert not alignment.words and "of speech are not in the text" in misfit_of(alignment)


def test_a_long_recording_with_missing_text_and_missing_speech(monkeypatch):
    monkeypatch.setattr(passage_search, "REACH", 150)  # so that the open words must move along
    words = np.random.default_rng(2).choice(WORDS, 500).tolist()
    (samples,), times = spoken(" ".join(words[:100] + words[160:]))
    text = " ".join(words[:300] + words[350:])
    alignment = toy_aligner().align(np.array_split(samples, 9), text)
    expected = np.array(times[:240] + times[290:])
    found = np.array([word[1:3] for word in alignment.words])
    errors = np.abs(expected[:, None] - found).max(2).min(1)
    assert (errors < 0.05).mean() > 0.98 and len(found) < len(expected) + 8
    assert max(map(len, alignment.unspoken)) > 50
    missing_seconds = sum(span.end - span.start for span in alignment.untranscribed)
    assert missing_seconds == pytest.approx(times[289][1] - times[240][0], rel=0.25)


def test_recordings_heard_together_give_what_each_gives_alone(monkeypatch):
    monkeypatch.setattr(aligner, "_WINDOW_SECONDS", 5)
    toy, long_text = toy_aligner(), " ".join(WORDS * 12)
    recordings = [(spoken(text)[0], text) for text in ("bak dio", PASSAGE, long_text, "ki oda")]
    recordings.insert(1, ([], "bak"))
    assert len(recordings[3][0][0]) > 28 * RATE
    passages = [(blocks, toy.passage(text)) for blocks, text in recordings]
    together = toy.read_each(passages, aligner.READING)
    for reading, recording in zip(together, recordings, strict=True):
        alone = toy.check(*recording)
        assert reading.seconds == alone.seconds
        assert [(x.status, x.span and x.span[:3]) for x in reading.words] == [
            (x.status, x.span and x.span[:3]) for x in alone.words
        ]
