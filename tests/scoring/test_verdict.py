"""The verdict at the head of RESULTS.md, and the last lines on the terminal."""

import pytest

from espnet_ext.files import write_json
from espnet_ext.recipes import fixmatch, lfmmi, st_transfer
from espnet_ext.scoring.markdown import DETAILS_HEADING
from espnet_ext.scoring.results_file import files_of_results
from espnet_ext.scoring.summary import summary_lines
from espnet_ext.scoring.system_names import meanings_of
from espnet_ext.scoring.verdict import closing_lines
from tests.scoring.scored_work import ScoredWork, work_with


def head(work):
    """What stands above the first table."""
    return (work.exp / "RESULTS.md").read_text().partition("\n| ")[0]


@pytest.mark.parametrize(
    ("wer", "sentence"),
    [
        (20, "The gain is significant: 50.0% fewer errors (95% interval "),
        (39, "The gain is not significant, and may be chance: 2.5% fewer errors"),
        (40, "There is no gain"),
        (41, "The loss is not significant"),
        (60, "The loss is significant: 50.0% more errors"),
    ],
)
def test_the_best_on_dev_is_advised_and_its_gain_on_test_is_judged(tmp_path, wer, sentence):
    work = work_with(tmp_path, mono=(40, 40), mltl=(30, wer), multitask=(35, 10))
    work.score("mono")
    assert "Use mltl. Its model is exp/mltl/toy/model" in head(work)
    assert f"against 40.0% for its baseline, mono. {sentence}" in head(work)
    assert "interval -" not in head(work) and "one seed" in head(work)


def test_a_baseline_without_errors_has_no_relative_loss(tmp_path):
    work = work_with(tmp_path, mono=(5, 0), mltl=(0, 20))
    work.score("mono")
    assert "The loss is significant: more errors (p = 0.00" in head(work)


def test_a_chosen_baseline_is_compared_with_the_runner_up(tmp_path):
    work = work_with(tmp_path, supervised=(20, 20), self_training=(25, 40), oracle=(5, 5))
    work.score("supervised")
    assert "Use supervised." in head(work) and "not counting the oracle" in head(work)
    assert "runner-up on dev is self_training" in head(work) and "loss is significant" in head(work)


def test_a_system_with_a_control_is_compared_with_that(tmp_path):
    work = work_with(tmp_path, mono=(40, 40), continued=(35, 30), self_training=(30, 29))
    work.score("mono", "--control", "self_training", "continued")
    assert "30.0% for its baseline, continued. The gain is not significant" in head(work)


@pytest.mark.parametrize("system", ["mltl", "whisper"])
def test_one_system_and_no_baseline(tmp_path, system):
    work = work_with(tmp_path, **{system: (30, 20)})
    work.score("mono")
    assert "only system" in head(work) and "no gain is measured" in head(work)
    assert "did not help" not in head(work) and ("seed" in head(work)) == (system == "mltl")


def test_with_seeds_the_model_is_that_of_the_best_seed(tmp_path):
    work = work_with(tmp_path)
    for seed, dev in (("1", 30), ("2", 20)):
        work.add_system("mono", dev, 25, seed=seed)
    work.score("mono")
    assert "Its model is seeds/2/exp/mono/toy/model" in head(work)
    assert "means over 2 seeds" in head(work) and "one seed" not in head(work)


def test_each_corpus_has_its_own_verdict(tmp_path):
    work = ScoredWork(tmp_path).add_corpus("one").add_corpus("two")
    for corpus, dev in (("one", 20), ("two", 40)):
        work.add_system("mono", 30, 30, corpus=corpus)
        work.add_system("mltl", dev, 20, corpus=corpus)
    work.score("mono")
    assert "For one, use mltl." in head(work) and "For two, use mono." in head(work)


@pytest.mark.parametrize(
    ("whisper", "parts", "advice"),
    [((20, 20), "dev or test", "untrained Whisper"), ((60, 20), "test", "mono")],
)
def test_it_is_said_where_whisper_wins(tmp_path, whisper, parts, advice):
    work = work_with(tmp_path, whisper=whisper, mono=(50, 50))
    first, *rest = closing_lines(work.score("whisper"), work.exp)
    assert first.startswith(f"Training did not help on {parts}.") and first in head(work)
    assert f"Use {advice}." in head(work) and "exp/mono/toy/model" in head(work)
    assert bool(rest) == (advice == "mono")  # a download of Whisper is no model to try


def test_whisper_can_win_without_decoding_every_test_set(tmp_path):
    work = ScoredWork(tmp_path).add_corpus(test_sets=("test_adult", "test_child"))
    work.add_system("whisper", 10, 60)
    work.add_system("mono", 50, 50, 50)
    work.score("whisper")
    assert "Use untrained Whisper." in head(work) and "did not help on dev." in head(work)
    assert "On test_child, mono has a WER of 50.0%" in head(work)


@pytest.mark.parametrize(("dev", "best"), [(10, "whisper"), (30, "fine_tuned")])
def test_the_copy_of_the_best_model_is_the_one_that_is_named(tmp_path, dev, best):
    work = work_with(tmp_path, whisper=(dev, 40), fine_tuned=(30, 30))
    rows = work.score("whisper", work.copy_best_model())
    copies = {row["system"]: row["best_model"] for row in rows if "best_model" in row}
    assert copies == {best: "best/model"} and "Its model is exp/best/model" in head(work)
    for lines in (closing_lines(rows, work.exp), list(summary_lines([tmp_path]))):
        assert lines[-1].startswith("Try: ") and f"transcribe {work.exp}/best/model " in lines[-1]
    assert work.exp / "best/model/model.json" in files_of_results(work.exp / "results.json")


def test_the_summary_chooses_among_recipes_on_dev(tmp_path):
    for recipe, rates in {"first": (30, 10), "second": (20, 40)}.items():
        work_with(tmp_path / recipe, mono=rates).score("mono")
    *_, last = summary_lines([tmp_path / "first", tmp_path / "second"])
    assert "second/exp/mono/toy/model" in last


def test_perturbed_copies_do_not_count_as_speech(tmp_path):
    work = work_with(tmp_path, mono=(30, 30))
    write_json(tmp_path / "data/toy/train_sp/size.json", {"seconds": 3 * 1500})
    write_json(tmp_path / "data/toy/unlabelled/size.json", {"seconds": 3 * 9000})
    work.score("mono")
    assert "25 min of transcribed training speech, 2.5 h of untranscribed speech" in head(work)


def test_a_recipe_prints_the_main_table_but_not_the_details(tmp_path):
    work = work_with(tmp_path, mono=(30, 30))
    work.score("mono")
    printed, _, rest = (work.exp / "RESULTS.md").read_text().partition(DETAILS_HEADING)
    assert "| mono " in printed and "by speaker" in rest and "- mono: An LF-MMI" in rest


def test_every_system_has_a_meaning():
    names = [*lfmmi.SYSTEMS, *fixmatch.SYSTEMS, *st_transfer.SYSTEMS]
    names += ["continued", "whisper", "fine_tuned", "self_trained", "transfer_adults"]
    assert set(meanings_of([*names, "a_users_own"])) == set(names)
    assert "corpus adults" in meanings_of(names)["transfer_adults"]
    sweeps = ["chain_static_weak@0.5", "specaug_dynamic_weak@0.9", "top_n@1", "top_n@3"]
    assert len(meanings_of([*sweeps, "drop_share@0", "labels@human"])) == 4
