"""Stages 0 to 12 of the FixMatch recipe on a toy language, then the use of its models."""

import json
import shutil
import sys

import numpy as np
import pytest
import torch
from espnet2.tasks.asr import ASRTask

import espnet_ext
from espnet_ext.attention.network import AsrNetwork
from espnet_ext.data.archives import read_archive
from espnet_ext.data.tables import read_table, write_table
from espnet_ext.errors import InputError
from espnet_ext.files import write_lines
from espnet_ext.fixmatch.chain import SpeechChain
from espnet_ext.fixmatch.prefixes import DynamicPrefixes
from espnet_ext.scoring.error_rates import Score
from espnet_ext.steps.attention import pseudo_label
from espnet_ext.tasks.fixmatch import FixMatchTask
from espnet_ext.text.kneser_ney import kneser_ney_arpa
from tests.commands import ROOT, failed, run, succeeded
from tests.commands import espnet_ext as command
from tests.speech import RATE, WORDS, say, write_audio, write_kaldi_dir

TRAINER = """
optim: muon
optim_conf: {lr: 2e-2}
scheduler: warmup_decay
keep_nbest_models: 1
max_epoch: 1
"""
CONFIGS = {
    "features": "{sample_rate: 8000, num_bins: 16, window_ms: 32, shift_ms: 25}",
    "decode": "{beam_size: 4, ctc_weights: [0.5, 0.7]}",
    "train": TRAINER
    + """
encoder_conf: {num_layers: 1, hidden_size: 24, output_size: 24, subsample: [2]}
decoder_conf: {hidden_size: 24, attention: location, attention_size: 12, location_reach: 3}
model_conf: {ctc_weight: 0.5}
specaug: spectral_augment
specaug_conf: {freq_width: 2, time_width: 2}
batch_bins: 600
num_iters_per_epoch: 200
""",
    "fixmatch": """
fixmatch_conf: {ema_decay: 0.9, ctc_consistency: true,
                weak_specaug: {freq_width: 1, time_width: 1}}
optim_conf: {lr: 2e-3}
num_iters_per_epoch: 6
max_epoch: 2
""",
    "xvector": TRAINER
    + """
xvector_conf: {width: 8, pooled_width: 8, size: 4}
model_conf: {chunk_frames: 20}
num_iters_per_epoch: 10
""",
    "tts": TRAINER
    + """
tts_conf: {embed_dim: 16, econv_layers: 1, econv_chans: 16, eunits: 16, adim: 12, aconv_chans: 4,
           aconv_filts: 2, dlayers: 1, dunits: 48, prenet_layers: 1, prenet_units: 24,
           postnet_layers: 0, dropout_rate: 0.0, zoneout_rate: 0.0, reduction_factor: 2,
           guided_attn_loss_lambda: 100.0}
batch_bins: 700
num_iters_per_epoch: 200
""",
}
SYSTEMS = ["supervised", "self_training", "fixmatch_specaug", "fixmatch_chain", "oracle"]


class Experiment:
    def __init__(self, folder):
        self.folder, self.work = folder, folder / "work dir"
        self.model = self.work / "exp/fixmatch_chain/toy/model"
        for seed, (part, size) in enumerate({"train": 120, "dev": 8, "test": 16}.items()):
            write_kaldi_dir(folder / "toy" / part, size, 6, seed)
        for seed, name in enumerate(["a/one.wav", "b/one.wav"]):
            write_audio(folder / "loose" / name, ["bak", "dio"], seed)
        shutil.copy(folder / "toy/test/wav/u2-000.wav", folder / "loose/leak.wav")
        for kind, text in CONFIGS.items():
            (folder / f"{kind}.yaml").write_text(text)

    def run(self, *options):
        arguments = [f"--{kind}-config={kind}.yaml" for kind in CONFIGS]
        arguments += ["--target=toy", "--data=toy", "--unlabelled=loose", "--labelled-share=0.67"]
        arguments += [
            "--work-dir",
            "work dir",
            "--speed-factors",
            "1.0",
            "--prefix-from=weak",
            *options,
        ]
        return succeeded(run(ROOT / "egs2/an4/fixmatch1/run.sh", *arguments, cwd=self.folder))

    def unlabelled(self):
        features = read_archive(self.work / "dump/toy/unlabelled/feats.scp")
        truth = read_table(self.work / "withheld/toy/text")
        return [torch.tensor(features[key]) for key in truth], list(truth.values())

    def train(self, folder, *options):
        """Stage 10 in this process, and the weights that it gives."""
        paths = {"data": "data/toy", "dump": "dump/toy", "tokens": "tokens/toy"}
        paths |= {"transfer_from": "exp/base/toy/network", "tts": "exp/tts/toy/network"}
        arguments = [f"--{name}={self.work / path}" for name, path in paths.items()]
        arguments += [f"--output_dir={folder}/train", "--use_tensorboard=false", *options]
        configs = [self.folder / "train.yaml", self.folder / "fixmatch.yaml"]
        FixMatchTask.train(FixMatchTask.parse(configs, arguments), folder / "network")
        return torch.load(folder / "network/model.pth", weights_only=True)


@pytest.fixture(scope="module")
def experiment(tmp_path_factory):
    experiment = Experiment(tmp_path_factory.mktemp("fixmatch"))
    experiment.output = experiment.run()
    return experiment


def test_every_system_learns_with_the_same_updates(experiment):
    exp = experiment.work / "exp"
    rows = json.loads((exp / "results.json").read_text())
    assert [row["system"] for row in rows] == SYSTEMS
    assert all(row["cer"] < 15 and (exp / row["model"] / "model.json").exists() for row in rows)
    assert "CER %" in experiment.output and "COLLAPSE" not in experiment.output
    for system in SYSTEMS:
        assert "total_count=12," in (experiment.work / f"log/train.{system}.log").read_text()


def test_diagnostics_reach_the_log_tensorboard_and_pictures(experiment):
    log = (experiment.work / "log/train.fixmatch_chain.log").read_text()
    (events,) = experiment.work.glob("exp/fixmatch_chain/toy/train/tensorboard/train/*")
    for name in ("accepted", "agreement", "empty"):
        assert f" {name}=" in log and name.encode() in events.read_bytes()
    assert (experiment.work / "labels/toy/reconstruction/accepted1.png").stat().st_size > 10_000


def test_test_audio_among_the_unlabelled_is_left_out(experiment):
    assert (
        "of toy/unlabelled repeat the dev or test sets, and are left out: leak" in experiment.output
    )
    keys = read_table(experiment.work / "dump/toy/unlabelled/speech_shape")
    assert len(keys) == 42 and {"a_one", "b_one"} <= keys.keys()


def test_the_reconstruction_is_real(experiment):
    chain = SpeechChain.load(experiment.work / "exp/tts/toy/network")
    speech, texts = experiment.unlabelled()

    def distance(results, others):
        return np.mean([(a.frames - b).square().mean() for a, b in zip(results, others)])

    own = chain(speech, texts)
    frames = [each.frames for each in own]
    assert sum(each.fault is None for each in own) > 0.8 * len(own)
    assert 0.01 < distance(own, speech) < 0.5 * np.mean([x.square().mean() for x in speech])
    wrong = chain(speech, [text.translate(str.maketrans("abdiko", "koabdi")) for text in texts])
    assert distance(wrong, speech) > 1.05 * distance(own, speech)
    assert distance(chain(speech, texts, [-chain.xvectors.embed(x) for x in speech]), frames) > 1e-3
    heard = experiment.work / "labels/toy/chain.text"
    truth = read_table(experiment.work / "withheld/toy/text")
    words = [[table[key].split() for key in truth] for table in (truth, read_table(heard))]
    assert Score.of_words(list(truth), *words).summary()["cer"] < 25


def test_a_tts_that_never_learnt_is_announced_and_not_used(experiment, tmp_path):
    chain = SpeechChain.load(experiment.work / "exp/tts/toy/network")
    chain.tts.dec.att.gvec.weight.data.zero_()  # it attends everywhere at once
    chain.save(
        tmp_path / "tts", json.loads((experiment.work / "exp/tts/toy/network/tts.json").read_text())
    )
    part, text = (
        experiment.work / "dump/toy/unlabelled",
        experiment.work / "labels/toy/original.text",
    )
    result = command("step", "reconstruct", tmp_path / "tts", part, text, tmp_path / "out")
    assert "THE TTS FAILED: 42 of 42" in result.stderr
    old, new = (read_archive(folder / "feats.scp") for folder in (part, tmp_path / "out"))
    assert all(np.array_equal(old[key], new[key]) for key in old)

    features = json.loads((tmp_path / "tts/features.json").read_text()) | {"shift_ms": 20}
    (tmp_path / "tts/features.json").write_text(json.dumps(features))
    assert "the TTS was trained on" in failed(
        command("step", "reconstruct", tmp_path / "tts", part, text, tmp_path / "out")
    )


@pytest.mark.parametrize("weak_view", ["specaug", "chain"])
def test_dynamic_prefixes_follow_the_refresh_interval_and_survive_a_resume(
    experiment, tmp_path, monkeypatch, weak_view
):
    source = "weak" if weak_view == "chain" else "original"
    settings = {"prefix": "dynamic", "refresh_interval": 4, "adaptive_threshold": True}
    variant = repr(settings | {"weak_view": weak_view, "prefix_from": source})
    label, refreshes, fatal = DynamicPrefixes._label, [], [6]

    def counted(self, speech):
        refreshes.append(self.model.teacher.ctc.ctc_lo.bias.sum().item())
        if len(refreshes) in fatal:
            raise KeyboardInterrupt
        return label(self, speech)

    monkeypatch.setattr(DynamicPrefixes, "_label", counted)
    unbroken = experiment.train(tmp_path / "a", "--fixmatch_conf", variant)
    assert len(set(refreshes)) == 4  # 4 + 2 batches in each of two epochs, by a teacher that moves
    fatal[0] = 8
    with pytest.raises(KeyboardInterrupt):
        experiment.train(tmp_path / "b", "--fixmatch_conf", variant)
    resumed = experiment.train(tmp_path / "b", "--fixmatch_conf", variant)
    assert len(refreshes) == 10
    torch.testing.assert_close(resumed, unbroken, atol=0, rtol=0)


def test_a_baseline_ignores_a_config_that_asks_for_dynamic_prefixes(experiment, tmp_path):
    assert "--labelled_only" in (experiment.work / "log/train.supervised.log").read_text()
    experiment.train(tmp_path, "--fixmatch_conf=prefix=dynamic", "--labelled_only=true")
    assert not (tmp_path / "train/tables/unlabelled").exists()


def test_the_trainers_options_and_the_lm_reach_static_and_dynamic_labelling(experiment, tmp_path):
    lm = tmp_path / "lm.arpa"
    write_lines(lm, kneser_ney_arpa([["bak"]] * 50, 2, []))
    search = "--fixmatch_conf={search: {lm_weight: 50}}"

    def labels(*options):
        network, part = (experiment.work / x for x in ("exp/base/toy/network", "dump/toy/dev"))
        configs = [experiment.folder / "train.yaml", experiment.folder / "fixmatch.yaml"]
        pseudo_label(network, part, tmp_path / "text", *options, config=configs, lm=lm)
        return set(" ".join(read_table(tmp_path / "text").values()).split())

    assert labels(search) <= {"bak"} < labels()
    dynamic = ["--fixmatch_conf=prefix=dynamic", "--max_epoch=1", f"--prefix_lm={lm}"]
    plain = experiment.train(tmp_path / "plain", *dynamic)
    fused = experiment.train(tmp_path / "fused", *dynamic, search)
    assert not torch.equal(plain["ctc.ctc_lo.weight"], fused["ctc.ctc_lo.weight"])


def test_a_collapse_is_announced(experiment, tmp_path, capsys):
    prefixes = experiment.work / "labels/toy/original.text"
    write_table(tmp_path / "empty", dict.fromkeys(read_table(prefixes), ""))
    weights = experiment.train(tmp_path, f"--prefixes={tmp_path / 'empty'}", "--max_epoch=1")
    assert all(each.isfinite().all() for each in weights.values())
    assert (
        "warning: COLLAPSE in epoch 1: 0.0% of the pseudo-labels pass the threshold; "
        "100% of the prefixes are empty" in capsys.readouterr().err
    )


STOCK = """
import sys, soundfile
from unittest import mock
sys.modules["espnet_ext"] = None  # importing it would fail
sys.modules["g2p_en"] = mock.Mock()  # it downloads on import
sys.modules["transformers"] = None  # optional in ESPnet, and slow to import
from espnet2.bin.asr_inference import Speech2Text
from espnet2.tasks.asr import ASRTask
import torch
folder, weight, *files = sys.argv[1:]
search = {"beam_size": 4, "ctc_weight": float(weight)}
recognise = Speech2Text(f"{folder}/config.yaml", f"{folder}/model.pth", **search)
recognise.asr_model.load_state_dict(torch.load(f"{folder}/model.pth"))  # strictly, unlike ESPnet
for file in files:
    print("text:", recognise(soundfile.read(file)[0])[0][0])
"""


def test_stock_espnet_and_transcribe_read_the_moved_model_as_the_recipe_did(experiment, tmp_path):
    model = shutil.copytree(experiment.model, tmp_path / "moved")
    decoded = read_table(experiment.model.with_name("decode") / "test/text")
    files = [experiment.folder / f"toy/test/wav/{key}.wav" for key in decoded]
    weight = json.loads((model / "model.json").read_text())["search"]["ctc_weight"]
    lines = succeeded(
        run(sys.executable, "-c", STOCK, model, weight, *files, cwd=tmp_path)
    ).splitlines()
    assert [" ".join(x.split()[1:]) for x in lines if x.startswith("text:")] == list(
        decoded.values()
    )
    printed = succeeded(command("transcribe", model, *files))
    assert printed == "".join(f"{key} {text}\n" for key, text in decoded.items())


def test_an_attention_model_aligns(experiment):
    words = ["bak", "dio", "ki", "oda"]
    samples, times = say(words, np.random.default_rng(2))
    found = espnet_ext.Recognizer(experiment.model).align(samples, " ".join([*words, "do"]), RATE)
    assert found.unspoken == [["do"]]
    np.testing.assert_allclose([word[1:3] for word in found.words], times, atol=0.05)


def test_short_long_and_padded_audio(experiment):
    recognizer, random = espnet_ext.Recognizer(experiment.model), np.random.default_rng(0)
    assert (
        recognizer(np.zeros(RATE // 20, np.float32)).text == recognizer(np.zeros(RATE)).text == ""
    )
    samples = say(["bak", "oda"], random)[0]
    assert recognizer(np.pad(samples, 3 * RATE)).text == recognizer(samples).text != ""
    words = list(random.choice(WORDS, 150))
    heard = recognizer(say(words, random)[0]).text
    assert len(heard.replace(" ", "")) == pytest.approx(len("".join(words)), rel=0.3)


def test_word_times_count_the_digital_silence_that_was_cut(experiment):
    recognizer = espnet_ext.Recognizer(experiment.model)
    samples, times = say(["bak", "oda", "dio"], np.random.default_rng(0))
    plain, padded = recognizer.batch([samples, np.pad(samples, 3 * RATE)], times=True)
    assert plain.text == recognizer(samples).text
    assert times[0][0] - 0.2 < plain.spans[0].start < times[0][1]
    assert times[-1][0] < plain.spans[-1].end < times[-1][1] + 0.2
    np.testing.assert_allclose(
        [x[1:3] for x in padded.spans], np.array([x[1:3] for x in plain.spans]) + 3, atol=1e-3
    )


def test_weights_that_do_not_fit_or_hold_code_are_refused(experiment, tmp_path):
    model = shutil.copytree(experiment.model, tmp_path / "model")
    weights = torch.load(model / "model.pth", weights_only=True)
    for content in ({f"x.{name}": value for name, value in weights.items()}, {"code": print}):
        torch.save(content, model / "model.pth")
        with pytest.raises(InputError, match="damaged or does not fit"):
            espnet_ext.Recognizer(model)


def test_the_chain_augments_a_stock_espnet_config(experiment):
    espnet_ext.register()
    task = ASRTask
    frontend = AsrNetwork.load(experiment.model).features.frontend_conf()
    names = "--specaug speech_chain --encoder blstm --decoder attention_lstm"
    args = task.get_parser().parse_args(names.split())
    args.token_list, args.frontend_conf = ["<blank>", "a", "<sos/eos>"], frontend
    folders = {"asr": str(experiment.model), "tts": str(experiment.work / "exp/tts/toy/network")}
    args.specaug_conf = folders | {"frontend_conf": frontend, "probability": 1.0}
    model = task.build_model(args)
    assert not any(name.startswith("specaug") for name in model.state_dict())
    audio = torch.tensor(say(["dio", "kad"], np.random.default_rng(1))[0])[None]
    lengths = torch.tensor([audio.shape[1]])
    frames, sizes = model.frontend(audio, lengths)
    assert 0.01 < (model.specaug(frames, sizes)[0] - frames).square().mean() < frames.var(1).mean()
    assert model(audio, lengths, torch.tensor([[1]]), torch.tensor([1]))[0].isfinite()
    args.specaug_conf["frontend_conf"] = frontend | {"hop_length": 80}
    with pytest.raises(InputError, match="needs the frontend_conf"):
        task.build_model(args)


def test_true_transcripts_of_unlabelled_speech_reach_only_the_oracle(experiment):
    """A step is current only if all that it reads is the same, byte for byte."""
    source = experiment.folder / "toy/train/text"
    withheld = read_table(experiment.work / "withheld/toy/text")
    write_table(source, read_table(source) | dict.fromkeys(withheld, "secret"))
    output = experiment.run("--stop-stage", "9") + experiment.run("--dry-run")
    assert set(read_table(experiment.work / "withheld/toy/text").values()) == {"secret"}
    assert "train.oracle: would run" in output
    for name in (
        "features",
        "tokens",
        *(f"train.{each}" for each in ("base", "tts", *SYSTEMS[:-1])),
    ):
        assert f" {name}: current" in output and f" {name}: stale" not in output
    assert not (experiment.work / "data/toy/unlabelled/text").exists()
