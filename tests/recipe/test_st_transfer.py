"""Stages 0 to 12 of transfer through speech translation, between toy languages."""

import json

import numpy as np
import pytest
import torch
from espnet2.bin import asr_inference

import espnet_ext
from espnet_ext.attention.network import AsrNetwork
from espnet_ext.data.tables import read_table, write_table
from espnet_ext.st_transfer.nbest import read_nbest
from tests.commands import ROOT, run, succeeded
from tests.recipe.test_fixmatch import CONFIGS as FIXMATCH
from tests.speech import WORDS, say, write_kaldi_dir

CONFIGS = {
    "features": FIXMATCH["features"],
    "decode": "{beam_size: 3, ctc_weights: [0.6]}",
    "labels": "{beam_size: 3, top_n: 2}",
    "adapt": "{transfer_conf: {lr_factors: {encoder.dense: 0}}}",
    "train": """
encoder: berard
encoder_conf: {dense_sizes: [24], conv_channels: [2], num_layers: 1, hidden_size: 16, dropout: 0.0}
decoder: berard
decoder_conf: {embed_size: 8, hidden_size: 24, attention: location, attention_size: 12,
               location_reach: 3, output_size: 16, dropout: 0.0}
model_conf: {ctc_weight: 0.5}
optim: muon
optim_conf: {lr: 2e-2}
scheduler: warmup_decay
keep_nbest_models: 1
use_tensorboard: false
batch_bins: 600
num_iters_per_epoch: 30
""",
    "mt": """
pieces: 30
frontend_conf: {embed_dim: 32, positional_dropout_rate: 0.0}
encoder_conf: {output_size: 32, attention_heads: 2, linear_units: 32, num_blocks: 1}
decoder_conf: {attention_heads: 2, linear_units: 32, num_blocks: 1}
optim: muon
optim_conf: {lr: 1e-2}
scheduler: warmup_decay
keep_nbest_models: 1
use_tensorboard: false
batch_bins: 300
max_epoch: 1
num_iters_per_epoch: 300
""",
}
ROUTES = ["scratch", "asr_transfer", "st_transfer", "st_only", "st_enhanced"]
_DICTIONARY = dict(zip(WORDS, WORDS[3:] + WORDS[:3]))


def translated(text):
    return " ".join(_DICTIONARY[word] for word in text.split())


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    folder = tmp_path_factory.mktemp("st_transfer")
    for seed, (part, size) in enumerate({"train": 60, "dev": 8, "test": 12}.items()):
        write_kaldi_dir(folder / "toy" / part, size, 6, seed)
    options = ["--target=toy", "--data=toy", "--language=tt", "--sources=one_ss two_ss"]
    tested = next(iter(read_table(folder / "toy/test/text").values()))
    for seed, name in enumerate(["one_ss", "two_ss"], 5):
        texts = read_table(write_kaldi_dir(folder / name, 50, 6, seed) / "text")
        write_table(
            folder / f"{name}.human", {key: translated(text) for key, text in texts.items()}
        )
        options += [f"--data={name}={name}", f"--translations={name}={name}.human"]
    random = np.random.default_rng(0)
    sentences = [" ".join(random.choice(WORDS, random.integers(2, 5))) for _ in range(900)]
    (folder / "pairs.ss").write_text("\n".join([*sentences, "ab"]))
    (folder / "pairs.tt").write_text("\n".join([*map(translated, sentences), tested.title() + "!"]))
    for kind, text in CONFIGS.items():
        (folder / f"{kind}.yaml").write_text(text)
        options.append(f"--{kind}-config={kind}.yaml")
    options += [
        "--labels=trained",
        "--parallel-text=pairs",
        "--sweep=labels=human",
        "--speed-factors=0.95 1.0",
    ]
    options += [
        "--source-epochs=4",
        "--st-epochs=1",
        "--target-epochs=2",
        "--target-share=1",
        "--extra-epochs=source",
        "--work-dir=work dir",
    ]
    output = succeeded(run(ROOT / "egs2/fillets/st_transfer1/run.sh", *options, cwd=folder))
    (folder / "output").write_text(output)
    return folder / "work dir"


def test_every_route_learns_and_is_compared_with_direct_transfer(work):
    rows = json.loads((work / "exp/results.json").read_text())
    assert [row["system"] for row in rows] == [*ROUTES, "labels@human"]
    assert all(
        row["cer"] < 30 and ("p_value" in row) == (row["system"] != "asr_transfer") for row in rows
    )
    output = (work.parent / "output").read_text()
    assert "ST of two_ss, for st_only" in output and "| labels " in output
    assert (work / "exp/curves.png").stat().st_size > 10_000


def test_the_trained_mt_model_translates(work):
    scores = json.loads((work / "labels/main/one_ss/scores.json").read_text())
    assert scores["chrf"] > 60 and scores["references"] == "human"
    assert max(map(len, read_nbest([work / "labels/main/one_ss/train.nbest"]).values())) == 2


def test_no_dev_or_test_sentence_is_trained_on(work):
    held_out = {
        text
        for part in ("dev", "test")
        for text in read_table(work / f"data/toy/{part}/text").values()
    }
    tables = [
        *work.glob("exp/st/*/train/tables/train/text"),
        *work.glob("exp/mt/*/train/tables/train/text"),
    ]
    assert len(tables) == 6
    for table in tables:
        assert not held_out & {
            text for row in read_table(table).values() for text in row.split("\t")
        }
    assert (
        "pairs for translating one_ss repeat the dev or test"
        in (work.parent / "output").read_text()
    )


@pytest.mark.parametrize(
    ("system", "start"),
    [("asr_transfer", "asr/longer"), *((name, f"st/{name}") for name in ROUTES[2:])],
)
def test_each_route_starts_from_its_own_model(work, system, start):
    name = "encoder.dense.0.weight"  # which the config freezes
    first, last = (
        torch.load(work / "exp" / x / "network/model.pth")[name] for x in (start, f"{system}/toy")
    )
    assert torch.equal(first, last)


def test_all_sources_and_their_copies_are_trained_on(work):
    def kinds(name):
        return {
            key.split("-")[0] + key[-5:] * ("_sp" in key)
            for key in read_table(work / f"exp/{name}/train/tables/train/text")
        }

    assert kinds("st/st_only") == {"u5", "1/u6", "u5p0.95", "1/u6p0.95"}
    assert {"u0", "1/u5", "2/u6"} < kinds("asr/joint")


def test_stock_espnet_reads_the_model_once_our_classes_are_registered(work):
    model = work / "exp/st_transfer/toy/model"
    espnet_ext.register()
    stock = asr_inference.Speech2Text(
        model / "config.yaml", model / "model.pth", beam_size=3, ctc_weight=0.6
    )
    samples = say(WORDS[:3], np.random.default_rng(0))[0]
    assert espnet_ext.Recognizer(model)(samples).words == stock(samples)[0][0].split() != []
    assert (
        AsrNetwork.load(model).tokenizer.tokens
        == AsrNetwork.load(work / "exp/st/st_transfer/network").tokenizer.tokens
    )
