import json
from collections import Counter

import pytest
import sacrebleu

from espnet_ext.data.leaks import LeakLog
from espnet_ext.data.tables import read_table, write_table
from espnet_ext.errors import InputError
from espnet_ext.st_transfer import translate as translating
from espnet_ext.st_transfer.bleu import translation_scores
from espnet_ext.st_transfer.config import LabelConfig
from espnet_ext.st_transfer.draw import DrawLabel
from espnet_ext.st_transfer.nbest import Label, read_nbest
from espnet_ext.st_transfer.parallel_text import read_pairs, write_parallel_text
from espnet_ext.st_transfer.select import select_labels
from espnet_ext.text.cleaner import Cleaner
from espnet_ext.text.tokens import TokenConfig

LONG = "veuillez composer votre mot de passe"


@pytest.fixture
def corpora(tmp_path):
    write_table(tmp_path / "source/train/text", {f"u{n}": "some words" for n in range(14)})
    write_table(tmp_path / "source/dev/text", {"d": "more words"})
    for part, text in {"train": "l'été est là", "dev": "au revoir", "test_b": LONG}.items():
        write_table(tmp_path / "target" / part / "text", {"t": text})
    for name in ("source", "target"):
        Cleaner(has_digits=False).write(tmp_path / name)
    return tmp_path / "source", tmp_path / "target"


def test_leaks_and_the_least_confident_are_dropped_and_the_top_n_kept(corpora, tmp_path, capsys):
    raw = {
        f"u{n}": [Label(-n, "Oui."), Label(-20, "oui"), Label(-21, "si"), Label(-22, "ja")]
        for n in range(14)
    }
    raw["u0"].append(Label(-30, "Au revoir !"))
    raw["u1"] = [Label(0, f"Merci. {LONG.title()}, merci")]
    raw["u3"], raw["d"] = [Label(0, "12")], [Label(0, "c'est un très bon jour")]
    human = {"u2": "AU REVOIR", "d": "C’est un très bon jour."}
    select_labels(raw, human, *corpora, LabelConfig(top_n=2, drop_share=0.2), tmp_path, LeakLog())
    labels = read_nbest([tmp_path / "train.nbest"])
    assert set(labels) == {f"u{n}" for n in range(4, 12)}
    assert labels["u4"] == [Label(-4, "oui"), Label(-21, "si")]
    assert "3 of 13 translated utterances of source repeat the dev" in capsys.readouterr().err
    assert json.loads((tmp_path / "scores.json").read_text())["bleu"] == pytest.approx(100)


def test_no_human_translation_lacks_confidence_and_wrong_ids_are_refused(corpora, tmp_path):
    human = dict.fromkeys([*read_table(corpora[0] / "train/text"), "d"], "oui")
    select_labels(None, human, *corpora, LabelConfig(drop_share=0.5), tmp_path, LeakLog())
    assert len(read_nbest([tmp_path / "train.nbest"])) == 14
    with pytest.raises(InputError, match="have its ids"):
        select_labels(None, {"other": "oui"}, *corpora, LabelConfig(), tmp_path, LeakLog())


def test_parallel_text_holds_no_test_sentence_and_its_lines_stay_together(corpora, tmp_path):
    (tmp_path / "p.en").write_text("\ufeffOne!\r\n\r\nBye\r\nTwo\u2028too\r\nThree\r\n\r\n")
    (tmp_path / "p.fr").write_text("Un !\nseul\nAu revoir.\nDeux\nTrois")
    write_parallel_text(
        read_pairs(tmp_path / "p.en", tmp_path / "p.fr"), *corpora, tmp_path / "out", LeakLog()
    )
    sides = [
        [
            text
            for part in ("train", "dev")
            for text in read_table(tmp_path / "out" / part / side).values()
        ]
        for side in ("src_text", "text")
    ]
    assert dict(zip(*sides)) == {"one": "un", "two too": "deux", "three": "trois"}
    (tmp_path / "p.fr").write_text("Un\n")
    with pytest.raises(InputError, match="differ in lines"):
        list(read_pairs(tmp_path / "p.en", tmp_path / "p.fr"))


def test_each_epoch_draws_evenly_from_the_top_n_and_validation_takes_the_best():
    tokenizer = TokenConfig().learn(["abc"])

    def drawn(epoch, key="u", seed=0):
        return tokenizer.decode(DrawLabel(tokenizer, seed, epoch)(key, {"text": "a\tb\tc"})["text"])

    assert drawn(None) == "a"
    for counts in (Counter(map(drawn, range(900))), Counter(drawn(1, f"u{n}") for n in range(900))):
        assert all(250 < counts[letter] < 350 for letter in "abc")
    assert [drawn(n) for n in range(20)] != [drawn(n, seed=1) for n in range(20)]


def test_translating_goes_on_after_a_kill_and_again_for_another_model(tmp_path, monkeypatch):
    asked = []

    def translator(sentences, beam_size):
        asked.extend(sentences)
        if len(asked) == 4:
            raise KeyboardInterrupt
        return [[Label(-1, text.upper())] for text in sentences]

    monkeypatch.setattr(translating, "_load", lambda *_: translator)
    monkeypatch.setattr(translating, "_SENTENCES_IN_A_FILE", 2)
    (tmp_path / "model").write_text("first")
    arguments = (
        dict(zip("uvwxy", "abcde")),
        tmp_path / "model",
        ("a", "b"),
        LabelConfig(),
        tmp_path / "out",
    )
    with pytest.raises(KeyboardInterrupt):
        translating.translate(*arguments)
    translating.translate(*arguments)
    assert "".join(asked) == "abcd" + "cde"
    (tmp_path / "model").write_text("second")
    (tmp_path / "out/mine.nbest").write_text("mine")
    translating.translate(*arguments)
    labels = read_nbest(translating.translation_files(tmp_path / "out"))
    assert (tmp_path / "out/mine.nbest").exists()
    assert len(asked) == 12 and labels == {k: [Label(-1, v)] for k, v in zip("uvwxy", "ABCDE")}


@pytest.mark.parametrize(
    ("truth", "guess", "tokens"),
    [("a b c d e f", "a b c d x f", "13a"), ("你好世界朋友", "你好世界同学", "zh")],
)
def test_bleu_counts_characters_where_there_are_no_words(truth, guess, tokens):
    wanted = sacrebleu.corpus_bleu([guess], [[truth]], tokenize=tokens).score
    assert 0 < translation_scores({"u": truth}, {"u": guess})["bleu"] == pytest.approx(wanted)
