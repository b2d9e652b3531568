"""Stages 0 to 12 for all five systems on a toy language, then the commands on the result."""

import json
import os
import shutil
import signal
import subprocess

import numpy as np
import pytest
import soundfile
import soxr
import torch
from praatio import textgrid
from pympi import Eaf

from espnet_ext import Recognizer
from espnet_ext.data.tables import read_table
from espnet_ext.lfmmi.network import AcousticNetwork
from tests.commands import ROOT, espnet_ext, failed, run, succeeded
from tests.runner.test_run_pl import wait_for
from tests.speech import RATE, WORDS, say, write_audio, write_kaldi_dir

CONFIGS = {
    "features": "{sample_rate: 8000, num_bins: 20, centroids: true}",
    "ivector": "{size: 4, gaussians: 8, feature_size: 10}",
    "lang": "{min_biphone_count: 30, phone_lm_order: 3}",
    "decode": "{lm_weights: [0.8, 1.0], word_penalties: [0, 1]}",
    "multitask": "{max_epoch: 3}",
    "adapt": "{max_epoch: 3, transfer_conf: {lr_factor: 0, keep_head: false}}",
    "train": """
encoder_conf: {cnn_channels: [8], cnn_height_strides: [2], full_rate_layers: 0, ivector_maps: 1,
               width: 48, bottleneck: 12, tdnnf_strides: [1]}
head_conf: {width: 32, tdnn_layers: 1}
specaug: spectral_augment
specaug_conf: {freq_width: 2, time_width: 3, warp: [0.97, 1.03]}
optim: muon
optim_conf: {lr: 2e-2}
scheduler: warmup_decay
batch_size: 8
max_epoch: 4
keep_nbest_models: 2
use_tensorboard: false
""",
}
SYSTEMS = ["mono", "multitask", "transfer_helper", "mltl", "mltl_olo"]


class Experiment:
    def __init__(self, folder):
        self.folder, self.exp = folder, folder / "work dir/exp"
        for seed, name in enumerate(["toy/train", "helper", "newcomer"]):
            write_kaldi_dir(folder / name, 70, 7, seed)
        write_kaldi_dir(folder / "toy/test", 20, 2, seed=9)
        with open(folder / "toy/train/text", "r+") as text:  # far more phones than frames
            first, *rest = text.readlines()
            text.seek(0)
            text.writelines([first.strip() + " bak" * 60 + "\n", *rest])
        (folder / "lexicon.txt").write_text("".join(f"{w} {' '.join(w.upper())}\n" for w in WORDS))
        for kind, text in CONFIGS.items():
            (folder / f"{kind}.yaml").write_text(text)

    def command(self, *options, target="toy"):
        arguments = [f"--{kind}-config={kind}.yaml" for kind in CONFIGS]
        arguments += ["--targets", target, f"--data={target}={target}", "--ivectors", "utterance"]
        if target == "toy":
            arguments += ["--sources", "helper", "--data=helper=helper", "--lexicon", "lexicon.txt"]
            arguments += ["--systems", " ".join(SYSTEMS), "--pitch-factors", "helper=1.03"]
        recipe = ROOT / "egs2/an4/lfmmi1/run.sh"
        return [
            recipe,
            "--work-dir",
            "work dir",
            "--speed-factors",
            "0.95 1.0",
            *arguments,
            *options,
        ]

    def __call__(self, *options, **more):
        return run(*self.command(*options, **more), cwd=self.folder)

    def weights(self, name):
        return AcousticNetwork.load(self.exp / name / "network").state_dict()


@pytest.fixture(scope="module")
def experiment(tmp_path_factory):
    each = Experiment(tmp_path_factory.mktemp("end_to_end"))
    each.output = succeeded(each())
    return each


@pytest.fixture(scope="module")
def model(experiment):
    return shutil.copytree(experiment.exp / "mltl/toy/model", experiment.folder / "moved")


def test_every_system_learns_and_is_reported(experiment):
    rows = json.loads((experiment.exp / "results.json").read_text())
    assert [(row["system"], row["test_set"]) for row in rows] == [(s, "test") for s in SYSTEMS]
    for row in rows:
        assert row["wer_interval"][0] <= row["wer"] <= 10, row
        assert f"| {row['system']} " in experiment.output
        assert (experiment.exp / row["model"] / "model.json").exists()
        assert ("p_value" in row) == (row["system"] != "mono")
        assert set(row["wer_by_age"]) == {"6", "7"}
    again = espnet_ext("score", "--json", rows[0]["ref"], rows[0]["hyp"], cwd=experiment.exp)
    assert json.loads(succeeded(again)).items() <= rows[0].items()


def test_an_impossible_utterance_is_named(experiment):
    assert "more phones than frames and are left out: u0-000" in experiment.output


@pytest.mark.parametrize(
    ("system", "source"),
    [("mltl", "multitask"), ("mltl_olo", "without/toy"), ("transfer_helper", "mono/helper")],
)
def test_each_transfer_starts_from_its_own_source(experiment, system, source):
    name = "encoder.project.weight"  # which lr_factor 0 holds still
    torch.testing.assert_close(
        experiment.weights(f"{system}/toy")[name], experiment.weights(source)[name]
    )


def test_the_left_out_model_never_saw_the_target(experiment):
    keys = read_table(experiment.exp / "without/toy/train/tables/train/speech")
    assert {key.split("/")[0] for key in keys} == {"helper"}


def test_the_model_is_the_average_of_the_last_epochs(experiment):
    name, folder = "encoder.project.weight", experiment.exp / "mono/toy/train"
    last = [torch.load(folder / f"{epoch}epoch.pth")[f"network.{name}"] for epoch in (3, 4)]
    torch.testing.assert_close(experiment.weights("mono/toy")[name], sum(last) / 2)


def test_a_second_run_starts_no_job(experiment):
    output = succeeded(experiment())
    assert "done in" not in output and "| mltl_olo " in output


@pytest.mark.parametrize(("name", "stage"), [("lexicon.txt", 4), ("toy/test/wav/u9-000.wav", 1)])
def test_nothing_stale_is_scored(experiment, name, stage):
    path = experiment.folder / name
    original = path.read_bytes()
    path.write_bytes(original + b"new A\n")
    error = failed(experiment("--stage", "11"))
    path.write_bytes(original)
    assert f"Start from --stage {stage}" in error


def test_transcribe_gives_what_the_recipe_scored(experiment, model):
    scored = (experiment.exp / "mltl/toy/decode/test/text").read_text()
    for source in ("toy/test", "toy/test/wav"):
        assert succeeded(espnet_ext("transcribe", model, experiment.folder / source)) == scored


def test_transcribe_converts_audio_and_carries_on_past_a_bad_file(model, tmp_path):
    samples, _ = say(["bak", "do"], np.random.default_rng(0))
    soundfile.write(
        tmp_path / "b.flac", np.tile(soxr.resample(samples, RATE, 44100)[:, None], 2), 44100
    )
    soundfile.write(tmp_path / "c.wav", samples[:400], RATE)
    (tmp_path / "a.wav").write_text("not audio")
    result = espnet_ext("transcribe", model, tmp_path)
    assert "a.wav is not readable audio" in failed(result)
    assert result.stdout == "b bak do\nc\n"


def test_the_recognizer_takes_samples_and_long_recordings(model):
    random, recognizer = np.random.default_rng(1), Recognizer(model)
    samples, _ = say(["dio", "kad"], random)
    assert recognizer((samples * 32767).astype(np.int16)).text == "dio kad"
    assert (
        recognizer(torch.tensor(soxr.resample(samples, RATE, 16000))[None], 16000).text == "dio kad"
    )
    words = random.choice(WORDS, 200).tolist()
    assert abs(len(recognizer(say(words, random)[0]).words) - 200) < 10


def test_word_times_as_json_ctm_and_srt_also_past_the_limit_of_align(model, tmp_path):
    random = np.random.default_rng(3)
    samples, times = say(random.choice(WORDS, 1500), random)
    assert len(samples) > 600 * RATE
    soundfile.write(tmp_path / "long.wav", samples, RATE)
    words = json.loads(succeeded(espnet_ext("transcribe", model, tmp_path, "--format=json")))[
        "words"
    ]
    assert [word["word"] for word in words] == Recognizer(model)(samples).words
    errors = [np.abs(np.array(times)[:, 0] - word["start"]).min() for word in words]
    assert np.percentile(errors, 90) < 0.1 and all(0 <= x["confidence"] <= 1 for x in words)
    write_audio(tmp_path / "long.wav", ["bak", "do"])
    ctm = succeeded(espnet_ext("transcribe", model, tmp_path, "--format=ctm")).splitlines()
    assert [line.split()[::4] for line in ctm] == [["long", "bak"], ["long", "do"]]
    succeeded(espnet_ext("transcribe", model, tmp_path, "--format=srt", "--output-dir", tmp_path))
    assert (tmp_path / "long.srt").read_text().splitlines()[::2] == ["1", "bak do"]


def test_alignment_finds_the_times_and_doubts_a_misread_word(model):
    words, recognizer = ["bak", "dio", "ki", "oda"], Recognizer(model)
    samples, times = say(words, np.random.default_rng(2))
    alignment = recognizer.align(samples, " ".join(words))
    assert [phone.label for phone in alignment.phones] == list("BAKDIOKIODA")
    np.testing.assert_allclose([word[1:3] for word in alignment.words], times, atol=0.05)
    confidences = [word.confidence for word in recognizer.align(samples, "bak kad ki oda").words]
    assert min(word.confidence for word in alignment.words) > 0.5
    assert confidences[1] < 0.75 * alignment.words[1].confidence


def test_align_writes_ctm_and_textgrids_that_praat_tools_read(model, tmp_path):
    write_audio(tmp_path / "in/take.wav", ["bak", "do"])
    (tmp_path / "in/take.txt").write_text('bak do"\n')
    (tmp_path / "extra.txt").write_text('do" D O\n')
    options = ["--textgrid", tmp_path, "--lexicon", tmp_path / "extra.txt"]
    lines = succeeded(espnet_ext("align", model, tmp_path / "in", *options)).splitlines()
    assert [line.split()[::4] for line in lines] == [["take", "bak"], ["take", 'do"']]
    grid = textgrid.openTextgrid(tmp_path / "take.TextGrid", False, reportingMode="error")
    assert [entry.label for entry in grid.getTier("words").entries] == ["bak", 'do"']
    # Without the lexicon's entry, the quotation mark is punctuation.
    assert succeeded(espnet_ext("align", model, tmp_path / "in")).split()[4::6] == ["bak", "do"]


def test_align_warns_of_a_text_that_does_not_fit_and_writes_elan(model, tmp_path):
    write_audio(tmp_path / "take.wav", ["bak", "do"])
    (tmp_path / "take.txt").write_text("bak do ki ibo")
    result = espnet_ext(
        "align", model, tmp_path / "take.wav", "--format=eaf", "--output-dir", tmp_path
    )
    assert (
        "take: the text does not fit the audio: 2 words are not spoken ('ki ibo')" in result.stderr
    )
    eaf = Eaf(str(tmp_path / "take.eaf"))
    assert [entry[2] for entry in eaf.get_annotation_data_for_tier("phones")] == list("BAKDO")


def test_align_checks_readings_of_one_passage(model, tmp_path):
    write_audio(tmp_path / "in/ann.wav", ["bak", "bak", "ibo", "ki", "oda"])
    (tmp_path / "passage").write_text("Bak dio kad, ki oda. Do ab.")
    command = ["align", model, tmp_path / "in", "--check", "--text", tmp_path / "passage"]
    found = json.loads(succeeded(espnet_ext(*command, "--format=json")))
    statuses = [word["status"] for word in found["words"]]
    assert found["id"] == "ann" and statuses[:2] == ["correct", "repeated"]
    assert sorted(statuses[2:4]) == ["misread", "skipped"]
    assert statuses[4:] == ["correct"] * 2 + ["not_reached"] * 2
    assert found["words_correct_per_minute"] == pytest.approx(180 / found["seconds"], rel=0.01)
    succeeded(espnet_ext(*command, "--format=html", "--output-dir", tmp_path))
    assert "2 not reached" in (tmp_path / "ann.html").read_text()
    assert "does not go with --check" in failed(espnet_ext(*command, "--format=ctm"))


def test_a_folder_that_is_no_model(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(RATE), RATE)
    assert "not a model folder" in failed(espnet_ext("transcribe", tmp_path, tmp_path))


def test_doctor():
    assert "engine native on cpu: ok" in succeeded(espnet_ext("doctor"))


def test_a_shared_model_adapts_to_a_new_corpus_and_survives_a_kill(experiment, model):
    options = ["--work-dir", "later", "--systems", "mltl", "--shared-model", model, "--cores", "1"]
    options += ["--train-args", "--max_epoch 12"]
    train = experiment.folder / "later/exp/mltl/newcomer/train"
    weights = train.with_name("network") / "network.safetensors"
    succeeded(experiment(*options, target="newcomer"))
    (row,) = json.loads((experiment.folder / "later/exp/results.json").read_text())
    assert row["wer"] <= 10
    unbroken = weights.read_bytes()

    shutil.rmtree(train.parent)
    options += ["--stop-stage", "9"]
    command = experiment.command(*options, target="newcomer")
    recipe = subprocess.Popen(command, cwd=experiment.folder, stdout=subprocess.DEVNULL)
    wait_for((train / "checkpoint.pth").exists, seconds=120)
    os.kill(int(run("pgrep", "-nf", f"train-lfmmi.*{train}").stdout), signal.SIGKILL)
    assert recipe.wait() == 1
    succeeded(experiment(*options, target="newcomer"))
    assert "was resumed" in (experiment.folder / "later/log/train.mltl.newcomer.log").read_text()
    assert weights.read_bytes() == unbroken
