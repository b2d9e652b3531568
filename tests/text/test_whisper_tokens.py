import copy
import itertools
import unicodedata

import pytest

from espnet_ext.text.cleaner import Cleaner
from espnet_ext.text.tokens import SPACE, UNKNOWN, Tokenizer
from espnet_ext.text.whisper_tokens import WhisperTokenizer
from tests.hub import write_whisper_of_bytes

TEXTS = ["Ki, do - ab!", "itsωώ s’ éléngé", "ሰላም ለዓለም።", "𞤀𞤣𞤤𞤢𞤥 ki", "<|endoftext|> do", ""]


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    return write_whisper_of_bytes(tmp_path_factory.mktemp("hub"))


def spelt(tokenizer, ids):
    letters = (tokenizer.speller.letters[x] for x in itertools.chain(*tokenizer.ctc_units(ids)))
    return unicodedata.normalize("NFC", "".join(letters).replace(SPACE, " "))


@pytest.mark.parametrize("text", TEXTS)
def test_any_script_is_written_and_spelt(hub, tmp_path, text):
    cleaner = Cleaner(edge_apostrophes=True, bracketed_speech=True)
    WhisperTokenizer.learn(hub, cleaner, TEXTS).save(tmp_path)
    tokenizer = copy.deepcopy(Tokenizer.load(tmp_path))
    ids = tokenizer.encode(text)
    assert tokenizer.decode(ids) == text and len(tokenizer.tokens) - 1 not in ids
    assert spelt(tokenizer, ids) == cleaner(text) == tokenizer.as_transcript(text)
    assert [word for word, _, _ in tokenizer.words(ids)] == text.split()


def test_transcripts_in_capitals_take_the_tokens_of_small_letters(hub):
    tokenizer = WhisperTokenizer.learn(hub, Cleaner("upper"), ["KI DO"])
    ids = tokenizer.encode("KI DO")
    assert len(ids) == 2 and tokenizer.decode(ids) == spelt(tokenizer, ids) == "KI DO"


def test_ctc_sees_new_letters_and_marks_broken_characters_and_endless_punctuation(hub):
    tokenizer = WhisperTokenizer.learn(hub, Cleaner(), ["ki."])
    assert spelt(tokenizer, tokenizer.encode("kix")) == f"ki{UNKNOWN}"
    assert spelt(tokenizer, tokenizer.encode("ki}")) == f"ki{UNKNOWN}"
    half_a_letter = tokenizer.encode("kω")[:-1]
    assert UNKNOWN in spelt(tokenizer, half_a_letter + tokenizer.encode("ki"))
    assert spelt(tokenizer, tokenizer.encode("ki...")) == "ki"
    assert spelt(tokenizer, tokenizer.encode("ki" + 20 * ".")).count(UNKNOWN) > 10
