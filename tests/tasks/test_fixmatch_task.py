import numpy as np
import pytest
import torch
from espnet2.bin import asr_inference

from espnet_ext import Recognizer
from espnet_ext.attention.decode import AttentionDecodeConfig
from espnet_ext.attention.network import AsrNetwork
from espnet_ext.config import load
from espnet_ext.errors import InputError
from espnet_ext.features.kinds.log_mel import LogMelFeatures
from espnet_ext.features.registry import read_features
from espnet_ext.files import write_json
from espnet_ext.model_folder import export_model
from espnet_ext.nets.tacotron import BatchedTacotron2
from espnet_ext.tasks.fixmatch import FixMatchTask
from espnet_ext.tasks.named import task_named
from espnet_ext.text.tokens import TokenConfig
from tests.commands import ROOT, TEMPLATE
from tests.speech import RATE, WORDS, say

FEATURES = LogMelFeatures(RATE, 20, 32, 10)
BLOCKS = {"attention_heads": 2, "linear_units": 8, "num_blocks": 1}
LAYOUT = {
    "encoder": "conformer",
    "encoder_conf": BLOCKS | {"output_size": 8},
    "decoder": "transformer",
    "decoder_conf": BLOCKS,
    "model_conf": {"ctc_weight": 0.3},
}


def parsed(tmp_path, configs, tokenizer, features):
    tokenizer.save(tmp_path)
    features.write(tmp_path)
    return FixMatchTask.parse(configs, [f"--tokens={tmp_path}", f"--dump={tmp_path}"])


@pytest.mark.parametrize("recipe", sorted(ROOT.glob("egs2/*/fixmatch1")), ids=lambda p: p.parts[-2])
def test_every_shipped_config_gives_gradients(tmp_path, recipe):
    def config(kind):
        own = recipe / "conf" / f"{kind}.yaml"
        return own if own.exists() else TEMPLATE / "fixmatch1/conf" / own.name

    load(AttentionDecodeConfig, config("decode"))
    features = read_features(config("features"))
    tokenizer = load(TokenConfig, config("tokens")).learn(WORDS)
    args = parsed(tmp_path, [config("train"), config("fixmatch")], tokenizer, features)
    speech = torch.randn(2, 24, features.num_bins), torch.tensor([24, 20])
    text = torch.tensor([[2, 3], [4, 2]]), torch.tensor([2, 2])
    settings = {name: task_named(name).parse([config(name)]) for name in ("xvector", "tts")}
    for name, own in settings.items():
        task_named(name).check(own, features)
    tts = BatchedTacotron2(idim=9, odim=features.num_bins, **settings["tts"].tts_conf)
    asr = FixMatchTask.build_model(args)
    for model, inputs in ((asr, (*speech, *text) * 2), (tts, (*text, *speech))):
        model(*inputs)[0].backward()
        assert all(p.grad.isfinite().all() for p in model.parameters() if p.requires_grad)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fixmatch_conf: {treshold: 0.5}", "did you mean 'threshold'"),
        ("fixmatch_conf: {weak_view: tts}", "weak_view: 'tts'"),
        ("fixmatch_conf: {search: {beam: 3}}", "did you mean 'beam_size'"),
        ("encoder: blsm", "did you mean 'blstm'"),
        ("encoder_conf: {subsample: [3]}", "a 1 or a 2"),
        ("model_conf: {ctc_weight: 1.0}", "below 1"),
        ("model_conf: {lsm: 0.1}", "model_conf: unknown key"),
        ("init_param: [other.pth]", "use transfer_from"),
        ("transfer_conf: {lr_factors: {encodr: 0.5}}", "did you mean 'encoder'"),
    ],
)
def test_a_faulty_config(tmp_path, text, message):
    (tmp_path / "train.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        FixMatchTask.check(FixMatchTask.parse([tmp_path / "train.yaml"]), FEATURES)


def test_the_teacher_starts_as_the_base_model(tmp_path):
    base = AsrNetwork.build(LAYOUT, TokenConfig().learn(["abc"]), FEATURES)
    base.save(tmp_path / "base")

    def started_with(letters):
        args = parsed(tmp_path, [], TokenConfig().learn([letters]), FEATURES)
        vars(args).update(LAYOUT, transfer_from=tmp_path / "base", fixmatch_conf={"ema_decay": 0.9})
        return FixMatchTask.build_model(args)

    torch.testing.assert_close(started_with("abc").teacher.state_dict(), base.model.state_dict())


def test_stock_espnet_reads_an_exported_conformer_with_sentencepiece(tmp_path):
    network = AsrNetwork.build(LAYOUT, TokenConfig("bpe", 14).learn(WORDS), FEATURES)
    network.model.ctc.ctc_lo.weight.data *= 10
    network.model.ctc.ctc_lo.bias.data[[0, 1, -1]] = torch.tensor([4.0, -50, -50])
    network.save(tmp_path / "network")
    search = {"beam_size": 6, "ctc_weight": 0.8}
    write_json(tmp_path / "search.json", search)
    model = tmp_path / "model"
    export_model("attention", "toy", tmp_path / "search.json", [tmp_path / "network"], model)
    stock = asr_inference.Speech2Text(model / "config.yaml", model / "model.pth", **search)
    samples = say(WORDS[:4], np.random.default_rng(0))[0]
    assert Recognizer(model)(samples).words == stock(samples)[0][0].split() != []
