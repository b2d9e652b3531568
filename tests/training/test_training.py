import pytest
import torch

from espnet_ext.errors import InputError
from espnet_ext.training.checkpoints import make_way_for_checkpoint, recover
from espnet_ext.training.muon import Muon, orthogonalize
from espnet_ext.training.resume import claim_folder
from espnet_ext.training.schedule import WarmupDecay


@pytest.mark.parametrize("shape", [(2, 8, 30), (2, 30, 8)])
def test_orthogonalize_comes_close_to_the_polar_factor(shape):
    matrices = 100 * torch.randn(shape)
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    in_own_basis = left.mT @ orthogonalize(matrices, 4) @ right.mT
    torch.testing.assert_close(in_own_basis, torch.eye(8).expand(2, 8, 8), atol=0.35, rtol=0)


def test_muon_follows_torchs_muon_on_matrices_and_adamw_on_vectors():
    ours = [torch.zeros(8, 20, requires_grad=True), torch.ones(5, requires_grad=True)]
    theirs = [each.detach().clone().requires_grad_() for each in ours]
    shared = {"lr": 0.1, "weight_decay": 0.1}
    optimizers = [
        Muon(ours, **shared),
        torch.optim.Muon(
            theirs[:1], momentum=0.9, ns_steps=4, adjust_lr_fn="match_rms_adamw", **shared
        ),
        torch.optim.AdamW(theirs[1:], betas=(0.9, 0.99), **shared),
    ]
    for _ in range(5):
        for first, second in zip(ours, theirs):
            first.grad = torch.randn_like(first)
            second.grad = first.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    torch.testing.assert_close(ours[0], theirs[0], atol=5e-3, rtol=0)  # theirs is in bfloat16
    torch.testing.assert_close(ours[1], theirs[1])


def test_the_schedule_stretches_when_a_resumed_run_is_longer():
    def scheduler(total):
        each = WarmupDecay(torch.optim.SGD([torch.zeros(1)], lr=1.0), warmup=0.1, final=0.0)
        each.plan(total)
        return each

    first, rates = scheduler(100), []
    for _ in range(100):
        rates.append(first.optimizer.param_groups[0]["lr"])
        first.optimizer.step()
        first.step()
    assert [rates[step] for step in (0, 9, 54, 99)] == pytest.approx([0.1, 1, 0.5, 0])
    second = scheduler(200)
    second.load_state_dict(first.state_dict())
    assert second.optimizer.param_groups[0]["lr"] == pytest.approx(99 / 180)


def test_a_failed_save_keeps_the_old_checkpoint(tmp_path):
    torch.save({"epoch": 1}, tmp_path / "checkpoint.pth")
    make_way_for_checkpoint(tmp_path)
    (tmp_path / "checkpoint.pth").write_bytes(b"PK, and then the power failed")
    recover(tmp_path)
    assert torch.load(tmp_path / "checkpoint.pth") == {"epoch": 1}


@pytest.mark.parametrize(
    ("change", "continues"),
    [
        ({}, True),
        ({"epochs": 9}, True),
        ({"epochs": 2}, False),
        ({"lr": 2}, False),
        ({"data": "b"}, False),
    ],
)
def test_a_checkpoint_continues_only_its_own_run_and_is_never_lost(tmp_path, change, continues):
    def claim(width=1, lr=1, data="a", epochs=5):
        (tmp_path / "data").write_text(data)
        claim_folder(tmp_path / "train", {"width": width}, {"lr": lr}, [tmp_path / "data"], epochs)

    claim()
    torch.save({}, tmp_path / "train/checkpoint.pth")
    with pytest.raises(InputError, match="another width"):
        claim(width=2)
    claim(**change)
    assert (tmp_path / "train/checkpoint.pth").exists() == continues
    assert (tmp_path / "train.old1/checkpoint.pth").exists() != continues
