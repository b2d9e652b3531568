import importlib

import pytest
import torch
import yaml

from espnet_ext.attention.network import AsrNetwork
from espnet_ext.errors import InputError
from espnet_ext.features.kinds.log_mel import LogMelFeatures
from espnet_ext.text.tokens import TokenConfig
from espnet_ext.training.source_model import SourceModel
from espnet_ext.training.transfer import Transfer

FEATURES = LogMelFeatures(8000, 20, 32, 10)
BLOCKS = {"attention_heads": 2, "linear_units": 8, "num_blocks": 1}
LAYOUT = {
    "encoder": "transformer",
    "encoder_conf": BLOCKS | {"output_size": 8},
    "decoder": "transformer",
    "decoder_conf": BLOCKS,
    "model_conf": {"ctc_weight": 0.3},
}
ROWS = [
    "decoder.embed.0.weight",
    "decoder.output_layer.weight",
    "decoder.output_layer.bias",
    "ctc.ctc_lo.weight",
]


def network(letters, features=FEATURES, **changes):
    return AsrNetwork.build(LAYOUT | changes, TokenConfig().learn([letters]), features)


def transferred(source, target, **settings):
    before = {name: value.clone() for name, value in target.model.state_dict().items()}
    config = {
        "token_list": target.tokenizer.tokens,
        "frontend_conf": target.features.frontend_conf(),
    }
    Transfer(**settings)(SourceModel.read(source), target.model, target.layout | config)
    return before, target.model.state_dict()


@pytest.fixture
def source(tmp_path):
    network("abc").save(tmp_path)
    return tmp_path


def test_rows_follow_their_tokens_between_vocabularies_of_one_size(source, capsys):
    before, after = transferred(source, network("bcd"))
    old = torch.load(source / "model.pth")
    for name in ROWS:  # <blank> <unk> a b c <sos/eos> -> <blank> <unk> b c d <sos/eos>
        assert torch.equal(after[name][[0, 1, 2, 3, 5]], old[name][[0, 1, 3, 4, 5]])
        assert torch.equal(after[name][4], before[name][4])
    assert all(torch.equal(after[name], old[name]) for name in after if name.startswith("encoder."))
    assert "new: the rows of the tokens d\n" in capsys.readouterr().err


def test_only_the_named_parts_are_copied_and_rates_go_by_the_longest_name(source, capsys):
    target = network("abc")
    factors = {"encoder.embed": 0, "encoder": 0.25}
    before, after = transferred(source, target, parts=["encoder"], lr_factors=factors)
    assert all(torch.equal(before[name], after[name]) for name in after if "encoder" not in name)
    assert "new: decoder.embed.0, " in capsys.readouterr().err
    for name, parameter in target.model.named_parameters():
        wanted = next((factors[part] for part in factors if name.startswith(part)), 1)
        assert target.model.lr_factors.get(parameter, 1) == wanted
        assert parameter.requires_grad == (wanted > 0)


def test_lr_factor_slows_only_what_is_copied_and_the_head_can_start_afresh(source):
    target = network("abc")
    before, after = transferred(source, target, lr_factor=0.25, keep_head=False)
    assert all(torch.equal(before[name], after[name]) for name in ROWS)
    for name, parameter in target.model.named_parameters():
        is_head = name.replace(".bias", ".weight") in ROWS
        assert target.model.lr_factors.get(parameter, 1) == (1 if is_head else 0.25)


@pytest.mark.parametrize(
    ("changes", "settings", "message"),
    [
        ({}, {"parts": ["encodr"]}, "did you mean 'encoder'"),
        ({"encoder": "blstm", "encoder_conf": {"output_size": 8}}, {}, "no weight of encoder"),
        ({"decoder_conf": BLOCKS | {"linear_units": 4}}, {}, r"is \[8, 8\] in .*\[4, 8\] here"),
        ({"features": LogMelFeatures(8000, 20, 32, 20)}, {}, "trained on the features"),
    ],
)
def test_what_does_not_match_is_refused(source, changes, settings, message):
    with pytest.raises(InputError, match=message):
        transferred(source, network("abc", **changes), **settings)


def test_settings_that_change_no_shape_are_named(source, capsys):
    transferred(source, network("abc", decoder_conf=BLOCKS | {"attention_heads": 4}))
    assert "other settings in decoder_conf: {'attention_heads': 2}" in capsys.readouterr().err


@pytest.mark.parametrize("kind", ["asr", "st"])
def test_a_checkpoint_of_stock_espnet(tmp_path, kind):
    task = getattr(importlib.import_module(f"espnet2.tasks.{kind}"), f"{kind.upper()}Task")
    args = task.get_parser().parse_args([])
    vars(args).update(LAYOUT, frontend_conf=FEATURES.frontend_conf() | {"fs": "8k"})
    args.token_list = ["<blank>", "<unk>", "b", "a", "<sos/eos>"]
    if kind == "st":  # its CTC layer is of the source language
        args.src_token_list = ["<blank>", "<unk>", "a", "b", "<sos/eos>"]
        args.model_conf = {"asr_weight": 0.3, "mtlalpha": 1.0}
    old = task.build_model(args).state_dict()
    torch.save(old, tmp_path / "valid.acc.ave.pth")
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(vars(args)))
    _, after = transferred(tmp_path / "valid.acc.ave.pth", network("a"))
    assert torch.equal(after[ROWS[0]][2], old[ROWS[0]][3])
    assert torch.equal(after[ROWS[-1]][2], old[ROWS[-1]][2 if kind == "st" else 3])
    torch.save({"code": print}, tmp_path / "code.pth")
    with pytest.raises(InputError, match="more than weights"):
        SourceModel.read(tmp_path / "code.pth")
