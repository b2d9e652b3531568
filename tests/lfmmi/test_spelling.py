"""Words outside the vocabulary, from scores that leave no doubt about the letters."""

import numpy as np
import pytest

from espnet_ext.data.leaks import LeakLog
from espnet_ext.data.tables import write_table
from espnet_ext.data.word_lm import LmText, WordLmConfig
from espnet_ext.errors import InputError
from espnet_ext.lfmmi.decoding_graph import write_decoding_graph
from espnet_ext.lfmmi.lang import GraphCompiler, LangConfig
from espnet_ext.lfmmi.search import SearchOptions, WordDecoder
from espnet_ext.lfmmi.transcripts import SILENCE, Phone
from espnet_ext.text.cleaner import Cleaner
from espnet_ext.text.lexicon import Lexicon
from espnet_ext.text.ngram import arpa_words
from espnet_ext.text.spelling import joined, with_spelt_copies

SENTENCES = [each.split() for each in ("le bak", "le kod", "le oba", "le dabo", "le l'ode")]


def heard(folder, config, letters, lexicon=None, word_positions=False):
    units = GraphCompiler(SENTENCES, Lexicon(), LangConfig(word_positions)).units
    write_table(folder / "text", {str(n): " ".join(each) for n, each in enumerate(SENTENCES)})
    write_table(folder / "dev/text", {"held_out": "le"})
    Cleaner().write(folder)
    sentences = LmText(folder / "text", folder, LeakLog())
    sentences.write_lm(lexicon or Lexicon(), config, True, folder / "lm.arpa")
    write_decoding_graph(units, Lexicon(), folder / "lm.arpa", folder)
    pdfs = [2 * units.unit(SILENCE, Phone(each.strip() or SILENCE)) for each in letters]
    scores = 12 * np.eye(units.num_pdfs, dtype=np.float32)[pdfs]
    return WordDecoder(folder)(scores, SearchOptions(beam=40))


def test_prose_is_pruned_around_the_transcripts_and_refused_past_the_limit(tmp_path, monkeypatch):
    write_table(tmp_path / "text", {"u1": "le bak"})
    write_table(tmp_path / "dev/text", {"held_out": "le"})
    Cleaner().write(tmp_path)
    (prose := tmp_path / "prose.txt").write_text("ab ab ab do do\nab do ki\n")
    sentences = LmText(tmp_path / "text", tmp_path, LeakLog())
    sentences.add_prose(prose)
    sentences.write_lm(Lexicon(), WordLmConfig(max_words=2), True, tmp_path / "lm.arpa")
    assert arpa_words(tmp_path / "lm.arpa") == ["ab", "bak", "do", "le"]
    monkeypatch.setattr("espnet_ext.data.word_lm._MAX_PROSE_TOKENS", 7)
    with pytest.raises(InputError, match="over 7 words"):
        sentences.add_prose(prose)


def test_a_new_word_is_spelt_only_on_request(tmp_path):
    assert "kabo" not in heard(tmp_path, WordLmConfig(), " le kabo ")
    assert heard(tmp_path, WordLmConfig(3, 1), " le kabo ") == ["le", "kabo"]
    assert heard(tmp_path, WordLmConfig(3, 1), " le lode ") == ["le", "l'ode"]


def test_spelling_loses_no_character_and_leaves_tags_whole():
    words = ["l'été", "'tis", "a", "x-ray", "<unk>", "?", "हिन्दी"]
    whole, spelt = with_spelt_copies([words], 1)
    assert whole == words == joined(spelt) and len(spelt) > 15 and "<unk>" in spelt


def test_units_that_cannot_spell(tmp_path):
    assert "kabo" not in heard(tmp_path, WordLmConfig(3, 1), " le kabo ", Lexicon({"le": [("L",)]}))
    with pytest.raises(InputError, match="word_positions"):
        heard(tmp_path, WordLmConfig(3, 1), "le", word_positions=True)
