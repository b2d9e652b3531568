import numpy as np
import pytest
import torch

import espnet_ext
from espnet_ext.config import load
from espnet_ext.data.archives import read_archive
from espnet_ext.data.word_lm import WordLmConfig
from espnet_ext.errors import InputError
from espnet_ext.features.ivector_training import IvectorConfig
from espnet_ext.features.kinds.encoder import EncoderFeatures
from espnet_ext.features.kinds.fbank import FbankFeatures
from espnet_ext.features.registry import read_features
from espnet_ext.lfmmi.decode import DecodeConfig
from espnet_ext.lfmmi.lang import LangConfig
from espnet_ext.tasks.base import collate
from espnet_ext.tasks.lfmmi import LfmmiTask
from tests.commands import ROOT, TEMPLATE


def test_a_number_in_exponent_form_is_a_number(tmp_path):
    (tmp_path / "base.yaml").write_text("optim_conf: {lr: 1e-3, weight_decay: 0.5}")
    (tmp_path / "over.yaml").write_text("optim_conf: {weight_decay: 2E-2}")
    args = LfmmiTask.parse([tmp_path / "base.yaml", tmp_path / "over.yaml"])
    assert args.optim_conf == {"lr": 0.001, "weight_decay": 0.02}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("max_epochs: 3", "did you mean 'max_epoch'"),
        ("optim: moun", "did you mean 'muon'"),
        ("encoder_conf: {botleneck: 8}", "encoder_conf: .*did you mean 'bottleneck'"),
        ("encoder_conf: {width: wide}", "width: 'wide'"),
        ("optim_conf: {lrr: 1}", "did you mean 'lr'"),
        ("batch_size: many", "batch_size"),
        ("a: [", "not valid YAML"),
        (
            "best_model_criterion: [[valid, loss, min], [valid, mmi, max]]",
            "a single best_model_criterion",
        ),
    ],
)
def test_a_faulty_training_config(tmp_path, text, message):
    (tmp_path / "train.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        LfmmiTask.check(LfmmiTask.parse([tmp_path / "train.yaml"]), FbankFeatures())


@pytest.mark.parametrize(
    ("options", "message"),
    [("--max_epok 3", "did you mean 'max_epoch'"), ("--max_epoch x", "invalid int value")],
)
def test_a_faulty_trainer_option(options, message):
    with pytest.raises(InputError, match=message):
        LfmmiTask.parse([], options.split())


@pytest.mark.parametrize("recipe", sorted(p.parent.name for p in ROOT.glob("egs2/*/lfmmi1")))
def test_every_shipped_config_gives_gradients(tmp_path, work, recipe):
    def config(kind):
        own = ROOT / "egs2" / recipe / "lfmmi1/conf" / f"{kind}.yaml"
        return own if own.exists() else TEMPLATE / "lfmmi1/conf" / own.name

    kinds = {
        "lang": LangConfig,
        "lm": WordLmConfig,
        "ivector": IvectorConfig,
        "decode": DecodeConfig,
    }
    assert all(load(cls, config(kind)) for kind, cls in kinds.items())
    features = read_features(config("features"))
    encoder = EncoderFeatures("digest", {}, False, 1, 16)
    numerator = np.array(next(iter(read_archive(work / "lang/dev/numerators.scp").values())))
    corpus = {"name": "toy", "weight": 1.0, "dump": str(tmp_path), "lang": str(work / "lang")}
    for own, kinds in (
        (features, "train multitask"),
        (features, "train adapt"),
        (encoder, "pretrained"),
    ):
        args = LfmmiTask.parse(list(map(config, kinds.split())))
        LfmmiTask.check(args, own)
        own.write(tmp_path)
        args.corpora = [corpus]
        model = LfmmiTask.build_model(args)
        speech = torch.randn(120, own.size).numpy()
        example = {"speech": speech, "numerator": numerator, "corpus": np.array([0])}
        model(**collate([("a", example)])[1])[0].backward()
        gradient = torch.cat([each.grad.flatten() for each in model.parameters()])
        assert gradient.isfinite().all() and gradient.any()
    with pytest.raises(InputError, match=r"warp needs spectra|cnn_channels must be"):
        LfmmiTask.check(LfmmiTask.parse([config("train")]), encoder)


def test_our_classes_train_in_stock_espnets_asr_task():
    espnet_ext.register()
    from espnet2.tasks.asr import ASRTask

    names = "--encoder cnn_tdnnf --specaug spectral_augment --optim muon --input_size 16"
    args = ASRTask.get_parser().parse_args([*names.split(), "--model_conf", "ctc_weight=1.0"])
    args.token_list, args.encoder_conf = ["<blank>", "a", "b", "<sos/eos>"], {"width": 32}
    model = ASRTask.build_model(args)
    (optimizer,) = ASRTask.build_optimizers(args, model)
    batch = torch.randn(2, 30, 16), torch.tensor([30, 21]), torch.tensor([[1, 2], [2, 1]])
    losses = []
    for _ in range(40):
        losses.append(model(*batch, torch.tensor([2, 2]))[0])
        optimizer.zero_grad()
        losses[-1].backward()
        optimizer.step()
    assert sum(losses[-5:]) / 5 < 0.8 * losses[0]
