import json
import random

import editdistance
import numpy as np
import pytest

from espnet_ext.scoring.bootstrap import paired_p_value, rate_interval
from espnet_ext.scoring.error_rates import count_errors
from espnet_ext.scoring.markdown import results_markdown
from espnet_ext.scoring.results import best_on_dev
from espnet_ext.scoring.tables import detail_tables, main_tables
from tests.commands import espnet_ext, failed, succeeded


def score(tmp_path, ref, hyp, encoding="utf-8"):
    (tmp_path / "ref").write_bytes(ref.encode(encoding))
    (tmp_path / "hyp").write_bytes(hyp.encode())
    return espnet_ext("score", tmp_path / "ref", tmp_path / "hyp", "--json")


def test_counts_equal_the_edit_distance():
    draw = random.Random(0)
    refs, hyps = ([draw.choices("ab c", k=draw.randrange(7)) for _ in range(300)] for _ in "rh")
    counts = count_errors(refs, hyps)
    assert counts[:, :3].sum(1).tolist() == list(map(editdistance.eval, refs, hyps))
    assert (counts[:, 3] - counts[:, 1] + counts[:, 2]).tolist() == list(map(len, hyps))


def test_empty_references_insert_and_missing_hypotheses_delete(tmp_path):
    result = score(tmp_path, "a one two\nb\nc three four\n", "a one too\nb um\n")
    summary = json.loads(succeeded(result))
    assert [summary[k] for k in ("substitutions", "deletions", "insertions")] == [1, 2, 1]
    assert (summary["wer"], summary["utterances"]) == (100, 3)
    assert summary["cer"] == pytest.approx(100 * (1 + 2 + 10) / 17)
    assert "counted as deleted: c" in result.stderr


def test_files_as_editors_save_them(tmp_path):
    result = score(tmp_path, "\ufeffb\tcafe\u0301\u00a0noir \r\n\r\na  x", "a x\nb café noir\n")
    assert json.loads(succeeded(result))["cer"] == 0


@pytest.mark.parametrize(
    ("ref", "hyp", "encoding", "message"),
    [
        ("a été\n", "a x\n", "latin-1", "ref is not UTF-8"),
        ("a x\n", "a x\n", "utf-16-le", "ref is not UTF-8"),
        ("a x\na y\n", "a x\n", "utf-8", "a (line 2)"),
        ("a x\n", "a x\nb y\n", "utf-8", "lacks: b"),
        ("a\n", "a x\n", "utf-8", "has no words"),
    ],
)
def test_bad_files(tmp_path, ref, hyp, encoding, message):
    assert message in failed(score(tmp_path, ref, hyp, encoding))


def one_word_utterances(errors):
    return np.array([[wrong, 0, 0, 1] for wrong in errors])


def test_the_interval_matches_the_binomial_one():
    half_width = 196 * (0.2 * 0.8 / 2000) ** 0.5
    interval = rate_interval(one_word_utterances([1] * 400 + [0] * 1600))
    assert interval == pytest.approx([20 - half_width, 20 + half_width], abs=0.1)


def test_the_paired_test_matches_mcnemars():
    first = one_word_utterances([1] * 120 + [0] * 90 + [1] * 500)
    second = one_word_utterances([0] * 120 + [1] * 90 + [1] * 500)
    assert paired_p_value(first, second) == pytest.approx(0.04, abs=0.012)
    assert paired_p_value(first, first) == 1


def test_names_stay_text_in_tables():
    row = dict.fromkeys(["wer", "cer", "unseen_words", "dev_wer", "lm_weight", "word_penalty"], 1.0)
    row |= dict.fromkeys(["utterances", "words", "substitutions", "deletions", "insertions"], 9)
    row |= {"system": "mono", "test_set": "test", "wer_interval": [0, 2]}
    row |= {"wer_by_speaker": {"<script>": 1.0, "a|b": None}}
    text = "\n".join(results_markdown(detail_tables([row], "wer")))
    assert r"\<script\>" in text and r"a\|b" in text


def test_a_sweep_is_a_grid_of_variants_and_values():
    row = dict.fromkeys(["wer", "cer", "unseen_words", "dev_cer", "ctc_weight"], 1.0)
    row |= dict.fromkeys(["utterances", "words", "substitutions", "deletions", "insertions"], 9)
    row |= {"system": "supervised", "test_set": "test", "cer_interval": [0, 2]}
    names = ["a@0.5", "b@0.5", "a@0.9", "b@0.9"]
    swept = [row | {"system": name, "cer": 10 + index} for index, name in enumerate(names)]
    text = " ".join("\n".join(results_markdown(main_tables([row, *swept], "cer", {}))).split())
    assert "| variant | 0.5 | 0.9 |" in text and "| b | 11.0 (1.0) | 13.0 (1.0) |" in text


def test_the_oracle_is_not_recommended():
    rows = [{"system": name, "dev_wer": wer} for name, wer in (("a", 9), ("oracle", 1), ("b", 5))]
    assert best_on_dev(rows)["system"] == "b"
