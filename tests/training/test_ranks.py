from functools import partial
from uuid import uuid4

import pytest
import torch
from espnet2.train.distributed_utils import DistributedOption

from espnet_ext.tasks.named import task_named
from tests.toy_work import METHODS, command_line, weights_of
from tests.training.processes import as_rank, finished, start


def on_two_ranks(method, work, folder, *options):
    meeting = folder / f"meeting.{uuid4()}"  # torch hangs on a file that an earlier start left
    shared = ["--dist_world_size=2", f"--dist_init_method=file://{meeting}", *options]
    processes = [
        start(
            method, work, folder, *shared, f"--dist_rank={n}", prelude=partial(as_rank, n, folder)
        )
        for n in range(2)
    ]
    return finished(*processes)


@pytest.fixture(autouse=True)
def on_loopback(monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")


@pytest.mark.parametrize("method", METHODS)
def test_two_ranks_keep_equal_weights_though_one_has_nothing_to_learn(work, tmp_path, method):
    assert on_two_ranks(method, work, tmp_path, "--max_epoch=2") == [0, 0]
    first, second = (torch.stack(torch.load(tmp_path / f"rank{n}.pth")) for n in range(2))
    assert torch.equal(first, second) and first.isfinite().all()
    assert len(first) >= 6 and (first[1:] != first[:-1]).any(1).all() and weights_of(tmp_path)
    assert on_two_ranks(method, work, tmp_path, "--max_epoch=3") == [0, 0]
    assert len(torch.load(tmp_path / "rank1.pth")) == len(first) // 2


def test_no_rank_waits_for_a_first_one_that_failed(work, tmp_path):
    assert on_two_ranks("st", work, tmp_path, "--tokens=nowhere") == [1, 1]


def parsed(method, work, folder, *options):
    configs, flags = command_line(method, work, folder)
    args = task_named(method).parse(configs, [*flags, *options])
    task_named(method).prepare(args)
    return args


def test_the_draw_of_labels_is_the_same_for_any_workers_and_batches(work, tmp_path):
    def drawn(epoch, *options):
        args = parsed("st", work, tmp_path, "--num_iters_per_epoch=40", *options)
        factory = task_named("st").build_iter_factory(args, DistributedOption(), "train")
        return {
            key: text[:length].tolist()
            for keys, batch in factory.build_iter(epoch)
            for key, text, length in zip(keys, batch["text"], batch["text_lengths"])
        }

    assert drawn(2) == drawn(2, "--num_workers=2", "--batch_bins=200") != drawn(3)


@pytest.mark.parametrize("method", METHODS)
def test_mixed_precision_gives_the_same_loss_and_finite_gradients(
    work, tmp_path, monkeypatch, method
):
    monkeypatch.setattr(
        torch.backends.mkldnn, "enabled", False
    )  # its LSTM needs a CPU with bfloat16
    task, args = task_named(method), parsed(method, work, tmp_path)
    model = task.build_model(args).eval()
    _, batch = next(iter(task.build_iter_factory(args, DistributedOption(), "train").build_iter(1)))
    exact = model(**batch)[0]
    with torch.autocast("cpu", torch.bfloat16):
        loss = model(**batch)[0]
    loss.backward()
    assert loss.dtype == torch.float32 and loss.item() == pytest.approx(exact.item(), rel=0.05)
    assert all(p.grad.isfinite().all() for p in model.parameters() if p.grad is not None)
