import pytest

from espnet_ext.errors import InputError
from espnet_ext.text.lexicon import Lexicon


@pytest.mark.parametrize(
    "text",
    [
        "A AH\nA EY\nBE B IY\n",
        ";;; CMUdict\nA  AH\nA(2)  EY # a comment\nBE  B IY\n",
        "\ufeffa\t1.0\tAH\r\n\r\na\t0.25\tEY\r\nbe\t1\tB\u00a0IY\r\na\t1.0\tAH",
    ],
)
def test_the_usual_formats_and_either_case(tmp_path, text):
    (tmp_path / "lexicon").write_bytes(text.encode())
    lexicon = Lexicon.read(tmp_path / "lexicon")
    assert lexicon.pronounce("A") == [("AH",), ("EY",)]
    assert lexicon.pronounce("be") == [("B", "IY")]


def test_spelling_is_the_fallback_and_stays_apart_from_phones():
    assert Lexicon().pronounce("L'été") == [("l", "é", "t", "é")]
    assert Lexicon().pronounce("[noise]") == [("[noise]",)]
    assert Lexicon({"be": [("b", "i")]}).pronounce("ib") == [("<i>", "<b>")]


def test_missing_words_are_reported_and_too_many_stop_the_run(capsys):
    lexicon = Lexicon({"a": [("x",)]})
    lexicon.report_coverage(["a", "b", "c", "c"], "lex")
    assert "75.0% of the training words are not in lex: c, b" in capsys.readouterr().err
    with pytest.raises(InputError, match=r"100\.0%"):
        lexicon.report_coverage(["b"], "lex")


def test_a_word_without_phones_names_its_line(tmp_path):
    (tmp_path / "lexicon").write_text("a x\nb\n")
    with pytest.raises(InputError, match="lexicon:2"):
        Lexicon.read(tmp_path / "lexicon")


@pytest.mark.parametrize(
    "text",
    [
        "cat\t0.99\t0.21\t1.04\t0.97\tK AE T\ndog\t1\t0\t1\t1.02\tD AO G\n",
        "cat\t1.0\tK AE T\ndog\tD AO G\n",
        "cat\t0,99\tK AE T\ndog\t1\tD AO G\n",
    ],
)
def test_the_montreal_forced_aligners_numbers_are_no_phones(tmp_path, text):
    (tmp_path / "lexicon").write_text(text)
    entries = Lexicon.read(tmp_path / "lexicon").entries
    assert entries == {"cat": [("K", "AE", "T")], "dog": [("D", "AO", "G")]}


def test_a_digit_can_be_a_phone(tmp_path):
    (tmp_path / "lexicon").write_text("y 1 s\nmy m 1\n")
    assert Lexicon.read(tmp_path / "lexicon").pronounce("y") == [("1", "s")]


def test_what_was_written_is_read_back_whole(tmp_path):
    entries = {"a(2)": [("1", "#")], "Read": [("R", "EH", "D"), ("R", "IY", "D")], "ŋa": [("ŋ",)]}
    Lexicon(entries).write(tmp_path / "lexicon")
    lexicon = Lexicon.read_written(tmp_path / "lexicon")
    assert dict(lexicon.entries) == entries
    assert lexicon.pronounce("READ") == entries["Read"] and "reed" not in lexicon
