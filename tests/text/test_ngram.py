import gzip
import itertools
import random
from collections import Counter

import pytest

from espnet_ext.data.word_lm import import_word_lm
from espnet_ext.errors import InputError
from espnet_ext.files import write_lines
from espnet_ext.text.kneser_ney import kneser_ney_arpa
from espnet_ext.text.ngram import arpa_words, checked_arpa


def parse(lines):
    rows = (line.split("\t") for line in lines if "\t" in line)
    return {tuple(row[1].split()): (float(row[0]), float([*row, "0"][2])) for row in rows}


def probability(model, ngram):
    if ngram in model:
        return 10 ** model[ngram][0]
    return 10 ** model.get(ngram[:-1], (0, 0))[1] * probability(model, ngram[1:])


@pytest.mark.parametrize("order", [1, 2, 3, 4])
@pytest.mark.parametrize("sentences", [1, 150])
def test_every_history_sums_to_one(order, sentences):
    draw = random.Random(0)
    text = [
        draw.choices("abcdef", [9, 5, 3, 2, 1, 1], k=draw.randrange(5)) for _ in range(sentences)
    ]
    model = parse(kneser_ney_arpa(text, order, vocabulary="abcdefz"))
    for history in itertools.product(["<s>", "a", "f", "z"], repeat=order - 1):
        total = sum(probability(model, (*history, word)) for word in [*"abcdefz", "</s>"])
        assert total == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(("max_words", "max_ngrams"), [(99, 60), (4, 9999), (1, 1)])
def test_a_pruned_model_keeps_the_commonest_and_still_sums_to_one(max_words, max_ngrams):
    draw = random.Random(0)
    text = [draw.choices("abcdefgh", [64, 32, 16, 8, 4, 2, 1, 1], k=6) for _ in range(200)]
    model = parse(kneser_ney_arpa(text, 3, "hz", max_words, max_ngrams))
    words = {ngram[0] for ngram in model if len(ngram) == 1} - {"<s>"}
    assert words == {*"abcdefg"[:max_words], "h", "z", "</s>"}
    marked = [("<s>", *own, "</s>") for own in text]
    counts = Counter(x[n : n + size] for x in marked for size in (2, 3) for n in range(9 - size))
    kept = {ngram for ngram in model if len(ngram) > 1}
    assert len(kept) <= max_ngrams and len(kept) < len(counts)
    assert all(counts[x] > max(counts[y] for y in counts.keys() - kept) for x in kept)
    assert all(ngram[:-1] in model and ngram[1:] in model for ngram in kept)
    for history in itertools.product(["<s>", "a", "d", "z"], repeat=2):
        total = sum(probability(model, (*history, word)) for word in words)
        assert total == pytest.approx(1, abs=1e-4)


def test_a_bigram_worked_by_hand():
    model = parse(kneser_ney_arpa([["a", "b"], ["a", "b"], ["b"]], 2))
    # a follows 1 word, b follows 2 and </s> 1. Discounts of 0.5, 1 and 0.5 free half the mass.
    unigram_b = (2 - 1) / 4 + 0.5 / 3
    assert probability(model, ("b",)) == pytest.approx(unigram_b, rel=1e-5)
    assert probability(model, ("a", "b")) == pytest.approx(0.5 + 0.5 * unigram_b, rel=1e-5)


@pytest.fixture
def arpa():
    return "\n".join(kneser_ney_arpa([["é", "b"], ["b"]], 2)) + "\n"


def test_a_users_arpa_file_may_be_zipped_and_from_windows(tmp_path, arpa):
    saved = "\ufeffMade by a toolkit\n" + arpa.replace("\t", "  ").replace("é", "e\u0301")
    (tmp_path / "lm.gz").write_bytes(gzip.compress(saved.replace("\n", "\r\n").encode()))
    write_lines(tmp_path / "lm", checked_arpa(tmp_path / "lm.gz"))
    assert (tmp_path / "lm").read_text() == arpa
    assert arpa_words(tmp_path / "lm") == ["b", "é"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\data\\", "", "not an ARPA file"),
        ("\\end\\", "", "cut short"),
        ("ngram 2=4", "ngram 2=5", "do not match"),
        ("\té b\n", "\té b c d\n", r"lm:\d+: not an ARPA 2-gram"),
    ],
)
def test_a_damaged_arpa_file_is_refused(tmp_path, arpa, old, new, message):
    (tmp_path / "lm").write_text(arpa.replace(old, new))
    with pytest.raises(InputError, match=message):
        list(checked_arpa(tmp_path / "lm"))


def test_an_lm_in_the_other_letter_case_is_refused(tmp_path, arpa):
    (tmp_path / "lm").write_text(arpa)
    (tmp_path / "text").write_text("u1 É B\n")
    with pytest.raises(InputError, match="letter case"):
        import_word_lm(tmp_path / "lm", tmp_path / "text", tmp_path / "out", True)
