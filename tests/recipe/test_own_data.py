"""A user's sheet through custom/lfmmi1, again and again: nothing is lost, and nothing leaks."""

import json
import shutil

import numpy as np
import pytest
import soundfile

from espnet_ext import Recognizer
from espnet_ext.data.tables import read_table
from espnet_ext.lfmmi.network import AcousticNetwork
from espnet_ext.lfmmi.units import Units
from espnet_ext.text.ngram import arpa_words
from tests.commands import ROOT, failed, run, succeeded
from tests.recipe.test_end_to_end import CONFIGS
from tests.speech import RATE, WORDS, say, write_audio

SIZES = """
0: {encoder_conf: {width: 48, bottleneck: 12, tdnnf_strides: [1]}, head_conf: {width: 32},
    optim_conf: {lr: 2e-2}, batch_size: 8, max_epoch: 4, use_tensorboard: false}
2: {encoder_conf: {width: 40}}
"""


def as_prose(words):
    return " ".join(words).capitalize() + "."


def write_sheet(folder, speakers, written=as_prose, seed=0, name="list"):
    """A speaker's 16 rows are the same in every sheet of this seed."""
    rows, random = ["file,speaker,text"], np.random.default_rng(seed)
    (folder / name).mkdir(exist_ok=True)
    for number in range(16 * speakers):
        words = random.choice(WORDS, random.integers(3, 6))
        soundfile.write(folder / name / f"{number}.wav", say(words, random)[0], RATE)
        rows.append(f"{name}/{number}.wav,s{number // 16},{written(words)}")
    (folder / f"{name}.csv").write_text("\n".join(rows))


def recipe(folder, *options):
    configs = {kind: CONFIGS[kind] for kind in ("features", "lang", "decode")} | {"sizes": SIZES}
    for kind, text in configs.items():
        (folder / f"{kind}.yaml").write_text(text)
    shared = [f"--{kind}-config={kind}.yaml" for kind in configs]
    shared += ["--data=list.csv", "--work-dir=work", "--speed-factors=1.0", "--cores=1"]
    return run(ROOT / "egs2/custom/lfmmi1/run.sh", *shared, *options, cwd=folder)


def results(work):
    return json.loads((work / "exp/results.json").read_text())


def test_a_rerun_on_more_speakers_loses_nothing(tmp_path):
    write_sheet(tmp_path, 4)
    assert "removed from the transcripts: . (64)" in succeeded(recipe(tmp_path))
    work, (before,) = tmp_path / "work", results(tmp_path / "work")
    parts = {name: read_table(work / "data/mine" / name / "text") for name in ("train", "test")}
    model = work / "exp/mono/mine/model"
    mine = [work / "data/mine/notes.txt", work / "lang/mine/.git/HEAD", model / "lexicon.bak"]
    for file in mine:
        file.parent.mkdir(exist_ok=True)
        file.write_text("mine")
    weights = (model / "network.safetensors").read_bytes()

    write_sheet(tmp_path, 5)  # and past the two minutes at which the network gets another size
    assert "training starts afresh" in succeeded(recipe(tmp_path))
    assert [file.read_text() for file in mine] == ["mine"] * 3
    for name, texts in parts.items():
        assert texts.items() < read_table(work / "data/mine" / name / "text").items()
    earlier = work / "earlier/1/exp"
    assert results(earlier.parent) == [before] and not (work / "earlier/2").exists()
    assert read_table(earlier / before["ref"]) == parts["test"]
    assert (earlier / before["model"] / "network.safetensors").read_bytes() == weights
    audio = write_audio(tmp_path / "new.wav", ["bak", "dio", "ki"])
    assert Recognizer(earlier / before["model"])(audio).text == "bak dio ki"

    whole = (model / "HCLG.fst").read_bytes()
    (model / "HCLG.fst").write_bytes(whole[:100])
    assert "HCLG.fst is not as it was written" in succeeded(recipe(tmp_path))
    assert (model / "HCLG.fst").read_bytes() == whole
    own_model = ["--systems=mono mltl", "--shared-model", model]
    assert "would also overwrite it" in failed(recipe(tmp_path, *own_model))


@pytest.fixture(scope="module")
def two_seeds(tmp_path_factory):
    """With an LM source that reads the whole sheet, test sentences too."""
    folder = tmp_path_factory.mktemp("two_seeds")
    write_sheet(folder, 3)
    write_sheet(folder, 3, lambda words: " ".join(words).upper(), name="other")
    with open(folder / "other.csv", "a") as sheet:
        sheet.write("\nlist/0.wav,s9,KIKI BOBO\n".replace("list/0", "extra"))
    write_audio(folder / "extra.wav")
    source = ["--sources=other", "--data=other=other.csv", "--lm-sources=mine=other"]
    succeeded(recipe(folder, *source, "--seeds=3 4"))
    return folder


def test_several_seeds_give_one_row_with_their_mean_and_spread(two_seeds):
    (row,) = results(two_seeds / "work")
    first, second = row["seeds"]
    assert (first["seed"], second["seed"]) == (3, 4) and row["best"] and row["baseline"]
    assert row["wer"] == pytest.approx((first["wer"] + second["wer"]) / 2)
    assert row["wer_spread"] == pytest.approx(abs(first["wer"] - second["wer"]) / 2**0.5)
    weights = (two_seeds / "work/exp" / x["model"] / "network.safetensors" for x in row["seeds"])
    assert len({file.read_bytes() for file in weights}) == 2


def test_an_lm_source_brings_no_held_out_sentence_and_the_results_say_so(two_seeds):
    work = two_seeds / "work"
    held_out = {
        text
        for part in ("dev", "test")
        for text in read_table(work / f"data/mine/{part}/text").values()
    }
    offered = read_table(work / "splits/other/train/text").values()
    (entry,) = (
        each for each in results(work)[0]["leaks"] if "of other for the LM" in each["route"]
    )
    assert entry["found"] == sum(text in held_out for text in offered) > 3
    assert "kiki" in arpa_words(work / "lm/mine.arpa")
    assert "sentences of other for the LM" in (work / "exp/RESULTS.md").read_text()


def test_align_cleans_text_as_training_did(two_seeds):
    recognizer = Recognizer(two_seeds / "work/exp/mono/mine/model")
    samples, times = say(["bak", "oda", "ki"], np.random.default_rng(1))
    for text in ("Bak, oda - KI!", "[noise] bak oda ki", "bak 21 ki"):
        words = recognizer.align(samples, text).words
        assert [word.label for word in words] == ["bak", "21" if "21" in text else "oda", "ki"]
        assert [word.start for word in words] == pytest.approx([x for x, _ in times], abs=0.2)


def test_a_shared_model_of_the_same_name_hands_on_its_rows_by_unit(two_seeds, tmp_path):
    source = shutil.copytree(two_seeds / "work/exp/mono/mine/model", tmp_path / "source")
    write_sheet(tmp_path, 2, lambda words: " ".join(words).replace("a", "z"), seed=1)
    (tmp_path / "adapt.yaml").write_text("transfer_conf: {lr_factor: 0, keep_head: true}")
    options = ["--systems=mltl", "--shared-model=source", "--adapt-config=adapt.yaml"]
    succeeded(recipe(tmp_path, *options, "--train-args=--max_epoch 1"))
    rows = []
    for folder in (source, tmp_path / "work/exp/mltl/mine/model"):
        weight = AcousticNetwork.load(folder).head("mine").output.weight.unflatten(0, (-1, 2))
        rows.append(dict(zip(Units.read(folder / "units.json").contexts, weight.tolist())))
    theirs, ours = rows
    shared = theirs.keys() & ours.keys()
    assert len(shared) > 4 and all(theirs[unit] == ours[unit] for unit in shared)
    assert not np.any([row for unit, row in ours.items() if unit[0] == "z"])


def test_a_script_without_spaces_is_learnt_and_scored_by_its_letters(tmp_path):
    thai = str.maketrans("abdiko", "กขคงจฉ")
    write_sheet(tmp_path, 4, lambda words: "".join(words).translate(thai) + " #0")
    output = succeeded(recipe(tmp_path, "--normalize=false"))
    assert "reserved in Kaldi's graphs, and are removed: #0 (64)" in output
    (row,) = results(tmp_path / "work")
    assert row["metric"] == "cer" and row["cer"] < 10 and "dev CER" in output
    recognizer, words = Recognizer(tmp_path / "work/exp" / row["model"]), ["kad", "ibo", "bak"]
    samples, text = say(words, np.random.default_rng(1))[0], "".join(words).translate(thai)
    assert recognizer(samples, times=True).text == recognizer(samples).text == text
    assert "".join(phone.label for phone in recognizer.align(samples, text).phones) == text
