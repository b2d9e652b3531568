import pytest
import torch

from espnet_ext.attention.decode import AttentionDecodeConfig
from espnet_ext.config import load, read_yaml
from espnet_ext.features.kinds.encoder import EncoderFeatures
from espnet_ext.features.registry import read_features
from espnet_ext.files import write_json
from espnet_ext.st_transfer.config import LabelConfig
from espnet_ext.steps.data import size_config
from espnet_ext.tasks.named import task_named
from espnet_ext.text.tokens import TokenConfig
from tests.commands import ROOT, TEMPLATE
from tests.speech import WORDS
from tests.tasks.test_fixmatch_task import LAYOUT, parsed
from tests.toy_work import train, weights_of


@pytest.mark.parametrize(
    "recipe", sorted(ROOT.glob("egs2/*/st_transfer1")), ids=lambda p: p.parts[-2]
)
def test_every_shipped_config_gives_gradients(tmp_path, recipe):
    def config(kind):
        own = recipe / "conf" / f"{kind}.yaml"
        return own if own.exists() else TEMPLATE / "st_transfer1/conf" / own.name

    assert load(AttentionDecodeConfig, config("decode")) and load(LabelConfig, config("labels"))
    features = read_features(config("features"))
    task_named("mt").check_configs([config("mt")], (), features)
    task_named("asr").check_configs([config("train"), config("adapt")], (), features)
    encoder = EncoderFeatures("digest", {}, False, 1, 16)
    task_named("st").check_configs([config("pretrained"), config("st")], (), encoder)
    args = parsed(
        tmp_path,
        [config("train"), config("st")],
        load(TokenConfig, config("tokens")).learn(WORDS),
        features,
    )
    model = task_named("st").build_model(args)
    text = torch.tensor([[2, 3], [4, 0]]), torch.tensor([2, 1])
    model(torch.randn(2, 24, features.num_bins), torch.tensor([24, 20]), *text, *text)[0].backward()
    assert all(p.grad.isfinite().all() for p in model.parameters())


@pytest.mark.parametrize(
    ("method", "system"), [("lfmmi", "lfmmi1"), ("fixmatch", "fixmatch1"), ("st", "st_transfer1")]
)
def test_every_size_builds_and_more_speech_never_gives_a_smaller_model(tmp_path, method, system):
    conf, sizes = TEMPLATE / system / "conf", []
    features = read_features(conf / "features.yaml")
    for minutes in read_yaml(conf / "sizes.yaml"):
        write_json(tmp_path / "train/size.json", {"seconds": 60 * minutes})
        size_config(conf / "train.yaml", conf / "sizes.yaml", [tmp_path], tmp_path / "sized.yaml")
        task_named(method).check_configs([tmp_path / "sized.yaml"], (), features)
        encoder = read_yaml(tmp_path / "sized.yaml")["encoder_conf"]
        sizes.append(encoder.get("width") or encoder["hidden_size"])
    assert sizes == sorted(sizes) and sizes[0] < sizes[-1]


def test_a_conformer_goes_through_asr_and_translation_without_ctc_to_the_target(
    work, tmp_path, capsys
):
    write_json(tmp_path / "conformer.yaml", LAYOUT)
    folder = tmp_path / "work"
    folder.mkdir()
    for path in work.iterdir():
        (folder / path.name).symlink_to(
            tmp_path / "conformer.yaml" if path.name == "train.yaml" else path
        )
    start = []
    for name, (task, *more) in {
        "source": ["asr"],
        "st": ["st", "--model_conf=ctc_weight=0.0"],
        "target": ["asr"],
    }.items():
        train(task, folder, tmp_path / name, "--max_epoch=1", *more, *start)
        start = [f"--transfer_from={tmp_path / name / 'network'}"]
    assert weights_of(tmp_path / "target")
    assert (
        f"copied encoder, decoder from {tmp_path}/st/network; new: ctc.ctc_lo\n"
        in capsys.readouterr().err
    )
