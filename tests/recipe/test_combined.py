"""The options that add to any method, through stages 0 to 12 on a toy language."""

import json
import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from espnet_ext import Recognizer
from espnet_ext.data.tables import read_table
from espnet_ext.lfmmi.network import AcousticNetwork
from espnet_ext.text.ngram import arpa_words
from tests.commands import ROOT, failed, run, succeeded
from tests.hub import write_whisper
from tests.recipe import test_end_to_end, test_fixmatch
from tests.speech import RATE, WORDS, say, write_kaldi_dir

ON_AN_ENCODER = ["--pretrained=hub", "--pretrained-layers=2", "--tuned-layers=1"]


@pytest.fixture
def folder(tmp_path):
    for seed, (part, size) in enumerate({"train": 120, "dev": 8, "test": 16}.items()):
        write_kaldi_dir(tmp_path / "toy" / part, size, 6, seed)
    write_whisper(tmp_path / "hub")
    return tmp_path


def recipe(folder, name, configs, *options):
    for kind, text in configs.items():
        (folder / f"{kind}.yaml").write_text(text)
    arguments = [f"--{kind}-config={kind}.yaml" for kind in configs]
    arguments += ["--data=toy", "--work-dir=work", "--cores=1", "--speed-factors=1.0", *options]
    return run(ROOT / f"egs2/custom/{name}/run.sh", *arguments, cwd=folder)


def results(folder):
    return {
        row["system"]: row for row in json.loads((folder / "work/exp/results.json").read_text())
    }


def moved(folder, system):
    """A recogniser that can find neither the work folder nor the pretrained model."""
    shutil.move(folder / "work/exp" / system / "mine/model", folder / "model")
    for name in ("work", "hub"):
        shutil.rmtree(folder / name)
    return Recognizer(folder / "model")


def assert_was_tuned(folder, trained):
    name = "layers.0.linear1.weight"
    first = load_file(folder / "work/encoder/tuned_layers.safetensors")[name]
    (own,) = (value for key, value in trained.items() if key.endswith(name))
    assert 0 < (own - first).norm() < 0.2 * first.norm()


def test_lfmmi_on_a_tuned_encoder_learns_from_untranscribed_speech(folder):
    options = [*ON_AN_ENCODER, "--systems=self_training", "--labelled-share=0.67"]
    options += [
        "--whisper=hub",
        "--whisper-language=en",
        "--train-args=--batch_size 8 --max_epoch 4",
    ]
    configs = {kind: test_end_to_end.CONFIGS[kind] for kind in ("lang", "decode")}
    output = succeeded(recipe(folder, "lfmmi1", configs, *options))
    rows, work = results(folder), folder / "work"
    whisper = rows.pop("whisper")
    assert whisper["wer"] > 80 and whisper["utterances"] == 16 and "p_value" not in whisper
    assert rows["mono"]["p_value"] < 0.01 and "hub" not in output.partition("Try: ")[2]
    assert list(rows) == ["mono", "self_training", "continued"]
    histories = (work / "exp" / name / "mine/train/history.json" for name in list(rows)[1:])
    updates = [json.loads(file.read_text())[-1]["train/total_count"] for file in histories]
    # ESPnet's reshuffling can give an epoch one batch more than it was asked for.
    assert all(0 <= count - 3 * (120 // 8) <= 3 for count in updates)
    assert all(x["wer"] < 15 for x in rows.values())
    labels, truth = (read_table(work / name / "mine/text") for name in ("labels", "withheld"))
    assert (len(labels), len(truth)) == (30, 40)
    assert sum(truth[key] == text for key, text in labels.items()) > 24
    assert len(read_table(work / "exp/self_training/mine/train/tables/train/speech")) == 80 + 30
    assert_was_tuned(folder, load_file(work / "exp/mono/mine/network/network.safetensors"))

    recognizer, words = moved(folder, "self_training"), ["bak", "dio", "kad"]
    samples, times = say(words, np.random.default_rng(5))
    found = recognizer(samples, RATE, times=True)
    assert found.words == words
    assert [x.start for x in found.spans] == pytest.approx([x[0] for x in times], abs=0.15)


def test_lfmmi_with_renewed_labels_and_with_one_head(folder):
    write_kaldi_dir(folder / "helper", 40, 5, seed=7)
    (folder / "capitals").write_text("".join(f"{x} {' '.join(x.upper())}\n" for x in WORDS[:2]))
    options = ["--systems=pooled fixmatch", "--labelled-share=0.67", "--ivectors=utterance"]
    options += ["--sources=helper", "--data=helper=helper", "--lexicon=helper=capitals"]
    configs = {kind: text for kind, text in test_end_to_end.CONFIGS.items() if kind != "adapt"}
    configs["fixmatch"] = (
        "{max_epoch: 2, transfer_conf: {keep_head: true}, fixmatch_conf: {ema_decay: 0.9}}"
    )
    configs["train"] = configs["train"].replace("max_epoch: 4", "max_epoch: 8")
    succeeded(recipe(folder, "lfmmi1", configs, *options))
    rows, exp = results(folder), folder / "work/exp"
    assert list(rows) == ["mono", "pooled", "fixmatch", "continued"]
    assert all(row["wer"] < 15 for row in rows.values()), rows

    own, shared = (
        AcousticNetwork.load(exp / name / "mine/network") for name in ("pooled", "one_head")
    )
    assert shared.corpora == ["mine"]
    assert shared.layout["num_pdfs"]["mine"] > own.layout["num_pdfs"]["mine"]

    taught, control = (
        json.loads((exp / name / "mine/train/history.json").read_text())[-1]
        for name in ("fixmatch", "continued")
    )
    assert taught["train/total_count"] == control["train/total_count"] == 2 * (120 // 8)
    assert "train/xent_unlabelled" in taught.keys() - control.keys()
    weights = torch.load(exp / "fixmatch/mine/train/2epoch.pth")
    name = "heads.0.output.weight"
    start = AcousticNetwork.load(exp / "mono/mine/network").state_dict()[name]
    moves = [(weights[f"{who}.{name}"] - start).norm() for who in ("teacher", "network")]
    assert 0 < moves[0] < moves[1]


def test_a_language_that_whisper_lacks_stops_the_run_in_stage_0(folder):
    message = failed(recipe(folder, "lfmmi1", {}, "--whisper=hub", "--whisper-language=fre"))
    assert "did you mean 'fr'" in message and not (folder / "work/manifests").exists()


def test_fixmatch_on_a_tuned_encoder_decodes_with_a_word_lm(folder):
    held_out = next(iter(read_table(folder / "toy/test/text").values()))
    (folder / "prose.txt").write_text(f"\ufeffKiki, bobo!\r\n{held_out.title()}.\r\n3 dada\r\n")
    options = [*ON_AN_ENCODER, "--labelled-share=0.67", "--lm-text=prose.txt"]
    configs = {"fixmatch": test_fixmatch.CONFIGS["fixmatch"], "decode": "lm_weights: [0.3]"}
    assert "fixmatch_specaug" in failed(recipe(folder, "fixmatch1", configs, *options))
    options += ["--systems=fixmatch_specaug", "--train-args=--max_epoch 2 --batch_bins 800"]
    output = succeeded(recipe(folder, "fixmatch1", configs, *options))
    assert "1 of 2 lines of prose.txt for the LM of mine repeat the dev or test sets" in output
    assert "1 lines of prose.txt are used; 1 have digits" in output
    assert {"kiki", "bobo"} < set(arpa_words(folder / "work/lm/lm.arpa"))
    assert results(folder)["fixmatch_specaug"]["cer"] < 25
    assert_was_tuned(folder, torch.load(folder / "work/exp/base/mine/network/model.pth"))

    manifest = folder / "work/exp/fixmatch_specaug/mine/model/model.json"
    settings = json.loads(manifest.read_text())
    settings["search"]["lm_weight"] = 0.3  # as the dev set may be right without it
    manifest.write_text(json.dumps(settings))
    samples = say(["bak", "dio"], np.random.default_rng(5))[0]
    assert moved(folder, "fixmatch_specaug")(samples, RATE, times=True).text == "bak dio"


def test_whispers_decoder_rescores_and_travels_with_the_model(folder):
    configs = {"lang": test_end_to_end.CONFIGS["lang"], "decode": "{lm_weights: [1.0], nbest: 5}"}
    message = failed(recipe(folder, "lfmmi1", configs, *ON_AN_ENCODER, "--rescore=en"))
    assert "all its layers frozen" in message
    options = ["--pretrained=hub", "--rescore=en", "--train-args=--batch_size 8 --max_epoch 4"]
    options += ["--second-encoder=hub", "--second-layers=1"]
    succeeded(recipe(folder, "lfmmi1", configs, *options))
    trials = json.loads((folder / "work/exp/mono/mine/decode/dev_wer.json").read_text())
    assert {trial["rescore_weight"] for trial in trials} == {0, 0.5, 1, 1.5, 2}
    # This Whisper's weights are random, so the dev set must keep it from doing harm.
    assert results(folder)["mono"]["wer"] < 15

    words = ["bak", "dio", "kad"]
    samples = say(words, np.random.default_rng(5))[0]
    assert moved(folder, "mono")(samples, RATE).words == words
    manifest = folder / "model/model.json"
    settings = json.loads(manifest.read_text())
    found = []
    for weight in (0.01, 1000.0):
        settings["search"] |= {"rescore_weight": weight, "beam": 200.0}
        manifest.write_text(json.dumps(settings))
        inputs = [samples, np.tile(samples, 20), samples[:9]]
        found.append([x.words for x in Recognizer(folder / "model").batch(inputs, RATE)])
    short, long, empty = found[0]
    assert short == words and 45 < len(long) < 75 and not empty
    assert found[1] != found[0]
