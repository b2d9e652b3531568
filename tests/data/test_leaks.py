import random

import numpy as np
import pytest
import soundfile
import soxr

from espnet_ext.data.audio_copies import AudioIndex
from espnet_ext.data.leaks import LeakLog
from espnet_ext.data.near_copies import SentenceIndex
from espnet_ext.data.tables import write_table
from espnet_ext.data.utterance import Utterance
from espnet_ext.data.word_lm import LmText, WordLmConfig
from espnet_ext.text.cleaner import Cleaner
from espnet_ext.text.lexicon import Lexicon
from espnet_ext.text.ngram import arpa_words
from tests.speech import RATE, say

MENU = "press one to mute or unmute yourself two to lock or unlock the conference"


@pytest.mark.parametrize(
    ("first", "second", "are_copies"),
    [
        ("Été, OK!", "ete ok [noise]", True),
        (f"{MENU} or eight to leave", f"welcome {MENU}", True),
        ("please enter your password now", "sorry please enter your password now thanks", True),
        ("the little brown dog ran over the road", "the little brown cat ran over the road", True),
        ("the little dog ran over the road", "the little brown dog ran over the road", True),
        ("今天天气很好我们去公园散步吧", "他说今天天气很好我们去公园散步吧好的", True),
        ("yes", "yes please", False),
        ("press one", "press two", False),
        ("please enter your conference number", "please enter your password and wait", False),
        ("", "", False),
    ],
)
def test_near_copies_either_way_round(first, second, are_copies):
    assert (first in SentenceIndex([second])) == (second in SentenceIndex([first])) == are_copies


def are_near_copies(first, second):
    """The definition, by brute force."""

    def less_a_word(words):
        rests = ("".join(words[:n] + words[n + 1 :]) for n in range(len(words) + 1))
        return {rest for rest in rests if len(rest) >= 25}

    short, long = sorted(("".join(first), "".join(second)), key=len)
    passages = [short[n : n + 40] for n in range(len(short) - 39)] or [short] * (len(short) >= 25)
    is_inside = short == long or any(each in long for each in passages)
    return is_inside or bool(less_a_word(first) & less_a_word(second))


def test_the_index_finds_what_brute_force_does():
    draw = random.Random(0)
    words = ["".join(draw.choices("abcdefgh", k=5)) for _ in range(30)]
    book = draw.choices(words, k=60)

    def sentence():
        start = draw.randrange(50)
        own = book[start : start + draw.randint(1, 12)]
        return [draw.choice(words) if draw.random() < 0.1 else word for word in own]

    held, others = ([sentence() for _ in range(size)] for size in (30, 200))
    index, found = SentenceIndex(map(" ".join, held)), 0
    for other in others:
        copies = {n for n, each in enumerate(held) if are_near_copies(each, other)}
        assert index.copied_by([" ".join(other)]) == copies
        found += bool(copies)
    assert 20 < found < 180  # both answers are common


def test_audio_is_known_in_another_format_rate_or_volume_but_not_when_said_again(tmp_path):
    def saved(name, samples, rate=RATE):
        soundfile.write(tmp_path / name, samples, rate)
        return Utterance(name, str(tmp_path / name))

    first, again = (say(["bak", "dio"], np.random.default_rng(n))[0] for n in (0, 1))
    index = AudioIndex([saved("test.wav", first)])
    assert saved("quiet.flac", first / 4) in index and saved("lossy.mp3", first) in index
    assert saved("resampled.ogg", soxr.resample(first, RATE, 44100), 44100) in index
    assert saved("again.wav", np.resize(again, len(first))) not in index


def test_segments_of_one_recording_are_copies_only_where_they_really_overlap(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.random.default_rng(0).normal(0, 0.1, 20 * RATE), RATE)

    def segment(start, end):
        return Utterance("u", str(tmp_path / "a.wav"), start, end)

    index = AudioIndex([segment(5, 8)])
    spans = [(0, None), (7, 10), (7.9, 10.9), (10, 13)]
    assert [segment(*span) in index for span in spans] == [True, True, False, False]


@pytest.fixture
def lm_words(tmp_path):
    for part, text in {"train": "the cat", "dev": "the dog", "test": f"{MENU} zebra"}.items():
        write_table(tmp_path / "mine" / part / "text", {"u": text})
    Cleaner().write(tmp_path / "mine")
    log = LeakLog()
    text = LmText(tmp_path / "mine/train/text", tmp_path / "mine", log)

    def words(lexicon=(), **config):
        entries = {word: [("x",)] for word in lexicon}
        text.write_lm(Lexicon(entries), WordLmConfig(**config), True, tmp_path / "lm.arpa")
        return set(arpa_words(tmp_path / "lm.arpa"))

    words.text, words.log = text, log
    return words


def test_a_sources_sentences_and_prose_pass_the_same_filter(lm_words, tmp_path):
    write_table(tmp_path / "other/train/text", {"a": "THE DOG", "b": MENU, "c": "A BIRD"})
    (tmp_path / "prose.txt").write_text(f"The dog!\nSo: {MENU}.\nA fish\n2 ants\n")
    lm_words.text.add_corpus(tmp_path / "other")
    lm_words.text.add_prose(tmp_path / "prose.txt")
    assert lm_words() == {"the", "cat", "a", "bird", "fish", "2", "ants"}
    assert [(each["found"], each["checked"]) for each in lm_words.log.entries] == [(2, 3), (2, 4)]


def test_a_lexicon_made_from_the_transcripts_brings_no_test_word(lm_words):
    own = ["cat", "dog", "ZEBRA", "name"]
    assert lm_words(own) == {"the", "cat", "name"}
    assert {"dog", "zebra"} < lm_words(own, trust_lexicon=True)
    assert {"dog", "zebra"} < lm_words([*own, *(f"word{n}" for n in range(100))])
