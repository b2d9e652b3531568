import json
import random

import editdistance
import numpy as np
import pytest

from espnet_ext.data.tables import write_table
from espnet_ext.scoring.bootstrap import paired_p_value, rate_interval
from espnet_ext.scoring.error_rates import count_errors
from tests.commands import espnet_ext, failed, succeeded
from tests.scoring.scored_work import ScoredWork, work_with


def score(tmp_path, ref, hyp, encoding="utf-8"):
    (tmp_path / "ref").write_bytes(ref.encode(encoding))
    (tmp_path / "hyp").write_bytes(hyp.encode())
    return espnet_ext("score", tmp_path / "ref", tmp_path / "hyp", "--json")


def test_counts_equal_the_edit_distance():
    draw = random.Random(0)
    refs, hyps = ([draw.choices("ab c", k=draw.randrange(7)) for _ in range(300)] for _ in "rh")
    counts = count_errors(refs, hyps)
    assert counts[:, :3].sum(1).tolist() == list(map(editdistance.eval, refs, hyps, strict=True))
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


def test_speakers_are_resampled_where_there_are_enough(tmp_path):
    """Half of the speakers are always wrong, so 400 utterances tell no more than 10 speakers."""
    keys = [f"u{number}" for number in range(400)]
    ref = "".join(f"{key} a\n" for key in keys)
    hyp = "".join(f"{key} {'ab'[number % 2]}\n" for number, key in enumerate(keys))
    widths = {}
    for speakers in (2, 10):
        write_table(tmp_path / "utt2spk", {key: n % speakers for n, key in enumerate(keys)})
        summary = json.loads(succeeded(score(tmp_path, ref, hyp)))
        widths[summary["resampled"]] = np.ptp(summary["wer_interval"])
    assert widths["utterances"] == pytest.approx(10, abs=1) and widths["speakers"] > 60


@pytest.mark.parametrize("counts", [[[1, 0, 0, 4]], [[0, 0, 0, 4]] * 9])
def test_no_interval_has_zero_width(counts):
    assert np.ptp(rate_interval(np.array(counts))) > 5


def test_with_ten_speakers_intervals_cover_and_equal_systems_are_seldom_told_apart():
    draw, covered, significant = np.random.default_rng(0), 0, 0
    for _ in range(200):
        first, second = np.zeros((2, 10, 4), int)
        for counts in (first, second):
            counts[:, 0], counts[:, 3] = draw.binomial(100, draw.beta(6, 14, 10)), 100
        low, high = rate_interval(first)
        covered += low <= 30 <= high
        significant += paired_p_value(first, second) < 0.05
    assert covered >= 184 and significant <= 16


def test_names_stay_text_in_tables(tmp_path):
    work = ScoredWork(tmp_path).add_corpus(speakers=["<script>", "a|b"])
    work.add_system("mono", 10, 10)
    work.score("mono")
    text = (work.exp / "RESULTS.md").read_text()
    assert r"\<script\>" in text and r"a\|b" in text


def test_a_sweep_is_a_grid_of_variants_and_values(tmp_path):
    names = ["supervised", "a@0.5", "b@0.5", "a@0.9", "b@0.9"]
    work = work_with(tmp_path, **{name: (10, 10 * number) for number, name in enumerate(names)})
    work.score("supervised")
    text = " ".join((work.exp / "RESULTS.md").read_text().split())
    assert "| variant | 0.5 | 0.9 |" in text and "| b | 20.0 (10.0) | 40.0 (10.0) |" in text


def test_the_best_is_chosen_on_dev_and_is_never_the_oracle(tmp_path):
    rows = work_with(tmp_path, a=(90, 10), oracle=(10, 0), b=(50, 60)).score("a")
    marks = [(row["baseline"], row["best"]) for row in rows]
    assert marks == [(True, False), (False, False), (False, True)]
