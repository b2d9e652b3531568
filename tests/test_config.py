import pytest

from espnet_ext.config import read_yaml
from espnet_ext.errors import InputError


def test_a_config_is_laid_over_the_one_that_it_is_based_on(tmp_path):
    (tmp_path / "base.yaml").write_text(
        "{optim: muon, optim_conf: {lr: 1, momentum: 2}, model_conf: {a: 1, b: 2, c: 3}, seed: 1}"
    )
    (tmp_path / "own").mkdir()
    (tmp_path / "own/train.yaml").write_text(
        "{based_on: ../base.yaml, optim: adam, optim_conf: {lr: 3}, model_conf: {a: 4, b: null}}"
    )
    assert read_yaml(tmp_path / "own/train.yaml") == {
        "optim": "adam",
        "optim_conf": {"lr": 3},
        "model_conf": {"a": 4, "c": 3},
        "seed": 1,
    }


@pytest.mark.parametrize(("base", "message"), [("a.yaml", "on itself"), ("b.yaml", "not exist")])
def test_a_base_that_cannot_be_read_is_named(tmp_path, base, message):
    (tmp_path / "a.yaml").write_text(f"based_on: {base}")
    with pytest.raises(InputError, match=message):
        read_yaml(tmp_path / "a.yaml")
