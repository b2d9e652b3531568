"""What a release wrote still opens. record.py made the archives, with that release's own code."""

import fcntl
import json
import shutil
import tarfile

import numpy as np
import pytest

from espnet_ext import Recognizer
from espnet_ext.data.archives import read_archive
from espnet_ext.data.tables import read_table
from espnet_ext.features.dump import dump_features
from espnet_ext.features.registry import read_features
from tests.commands import ROOT
from tests.releases.record import RUNS, archive_of, home_of, run_recipe


@pytest.fixture(params=["0.3.0"])
def home(request):
    folder = home_of(request.param)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(folder, ignore_errors=True)
        with tarfile.open(archive_of(request.param)) as archive:
            archive.extractall(folder, filter="data")
        yield folder
        shutil.rmtree(folder)


@pytest.mark.parametrize("name", RUNS)
def test_a_model_gives_the_words_that_it_gave(home, name):
    (model,) = (home / name).glob("exp/*/toy/model")
    then = read_table(home / f"{name}.text")
    now = Recognizer(model).batch([home / f"toy/wav/{key}.wav" for key in then])
    # Another processor rounds differently, which may tip a close call.
    assert sum(each.text != text for each, text in zip(now, then.values())) <= 1
    assert len(set(then.values())) > 5


def test_a_model_without_a_stored_cleaner_aligns_written_text(home):
    key, text = next(iter(read_table(home / "toy/text").items()))
    recognizer = Recognizer(home / "lfmmi/exp/mono/toy/model")
    alignment = recognizer.align(home / f"toy/wav/{key}.wav", f"[noise] {text.title()} - !")
    assert [word.label for word in alignment.words] == text.split()


@pytest.mark.parametrize("name", ["lfmmi", "attention"])
def test_a_work_folder_goes_on_without_training_again(home, name):
    work = home / name
    weights = {file: file.read_bytes() for file in work.glob("exp/*/toy/train/*epoch.pth")}
    (before,) = json.loads((work / "exp/results.json").read_text())
    assert "afresh" not in run_recipe(ROOT, home, name)
    assert not any("epoch started" in log.read_text() for log in work.glob("log/*.log"))
    assert weights and all(file.read_bytes() == content for file, content in weights.items())
    (after,) = json.loads((work / "exp/results.json").read_text())
    assert after["utterances"] == before["utterances"] and after["best"]
    assert json.loads((work / "earlier/1/exp/results.json").read_text()) == [before]
    assert "done in" not in run_recipe(ROOT, home, name)


def test_a_work_folder_keeps_its_split_when_the_corpus_has_grown_meanwhile(home):
    before = {part: read_table(home / "lfmmi/data/toy" / part / "text") for part in ("dev", "test")}
    speakers = home / "toy/utt2spk"
    speakers.write_text(speakers.read_text().replace(" s0-", " renamed"))  # which would draw anew
    run_recipe(ROOT, home, "lfmmi", "--stop-stage=2")
    assert all(read_table(home / "lfmmi/data/toy" / x / "text") == before[x] for x in before)


@pytest.mark.parametrize("name", ["lfmmi", "attention"])
def test_features_are_computed_as_then(home, tmp_path, name):
    """If this fails on purpose, raise the version of the steps that dump them, and keep the old
    computation for the old model folders."""
    dump = home / name / "dump/toy"
    dump_features(home / name / "data/toy", tmp_path, read_features(dump))
    then, now = (read_archive(folder / "dev/feats.scp") for folder in (dump, tmp_path))
    np.testing.assert_allclose(*(np.concatenate(list(x.values())) for x in (then, now)), atol=2e-3)
