"""The choice of what auto1 trains, for made-up corpora and machines."""

import re
from dataclasses import replace

import pytest

from espnet_ext.data.tables import write_table
from espnet_ext.errors import InputError
from espnet_ext.files import write_json
from espnet_ext.fine_tuning.candidates import Planner, Wishes, whisper_may_know
from espnet_ext.fine_tuning.costs import ModelSize

WISHES = Wishes(10, 10, 0, 3, 4, 100, has_untrained=True)
LAPTOP = 4e11


def corpus(folder, minutes, has_new_words=True):
    parts = {"train": minutes, "train_sp": 3 * minutes, "dev": 5, "test": 5, "unlabelled": 900}
    for part, own in parts.items():
        keys = [f"{part}{number}" for number in range(12 * own)]
        write_table(folder / part / "text", {key: key if has_new_words else "yes" for key in keys})
        write_table(folder / part / "utt2spk", dict.fromkeys(keys, "speaker"))
        write_json(folder / part / "size.json", {"seconds": 60 * own})
    return folder


def planner(folder, budget_minutes, wishes=WISHES, speed=LAPTOP):
    return Planner([folder], [], wishes, speed, 60 * budget_minutes)


def test_less_time_gives_fewer_passes_and_then_a_smaller_model(tmp_path, capsys):
    data, chosen = corpus(tmp_path, 60), []
    for budget in (1000, 100, 25, 9):
        chosen.append(planner(data, budget).with_best_whisper(has_gpu=False))
        estimate = re.search(r"about (\d+) minutes", capsys.readouterr().err)
        assert int(estimate[1]) <= budget
    assert [each.model.partition("-")[2] for each in chosen] == ["small", "small", "base", "tiny"]
    assert chosen[0].passes == 10 > chosen[1].passes >= 2.5
    assert all(each.has_untrained and not each.needs_lora for each in chosen)


def test_a_budget_that_nothing_fits_into_is_said(tmp_path, capsys):
    chosen = planner(corpus(tmp_path, 600), 2).with_best_whisper(has_gpu=False)
    assert chosen.passes > 0 and "nothing fits" in capsys.readouterr().err


def test_spare_time_is_kept_for_a_language_that_whisper_knows_poorly(tmp_path, capsys):
    own = planner(corpus(tmp_path, 20), 30, replace(WISHES, passes=3))
    assert 3 < own.with_best_whisper(has_gpu=False).passes < 10
    expected, more = map(int, re.findall(r"(\d+) minutes", capsys.readouterr().err))
    assert expected + more <= 30 + 1  # each is rounded up


def test_a_gpu_gets_the_large_whisper(tmp_path):
    chosen = planner(corpus(tmp_path, 60), 150, speed=4e13).with_best_whisper(has_gpu=True)
    assert chosen.model.endswith("turbo") and chosen.needs_lora


@pytest.mark.parametrize("has_new_words", [True, False])
def test_lfmmi_competes_where_the_vocabulary_is_closed(tmp_path, has_new_words):
    chosen = planner(corpus(tmp_path, 10, has_new_words), 150).with_best_whisper(has_gpu=False)
    assert chosen.has_lfmmi != has_new_words


def test_only_as_much_is_labelled_as_self_training_reads(tmp_path):
    own = planner(corpus(tmp_path, 10), 150, replace(WISHES, self_training_passes=2))
    chosen = own.with_model("encoder", ModelSize(768, 12, 0))
    assert (chosen.self_training_passes, chosen.pseudo_labels) == (2, 2 * 3 * 120)
    assert not chosen.has_untrained


def test_the_time_of_self_training_that_does_not_fit_goes_to_fine_tuning(tmp_path, capsys):
    data, size = corpus(tmp_path, 60), ModelSize(768, 12, 12)
    alone = planner(data, 40).with_model("small", size)
    announced = capsys.readouterr().err
    asked = planner(data, 40, replace(WISHES, self_training_passes=2)).with_model("small", size)
    said = capsys.readouterr().err
    assert asked == alone and said.endswith(announced) and "no time for self-training" in said


def test_a_language_is_new_only_if_whisper_has_no_code_for_it(capsys):
    assert whisper_may_know("") and whisper_may_know("ru") and not whisper_may_know("mdw")
    assert "not a candidate" in capsys.readouterr().err
    for spelling in ("Russian", "RU", "ru-RU"):
        with pytest.raises(InputError, match=" is ru"):
            whisper_may_know(spelling)
