import os
import random
import signal
import time

import pytest

from tests.runner.test_run_pl import wait_for
from tests.toy_work import METHODS, weights_of
from tests.training.processes import fill_the_disk, finished, start

EPOCHS = "--max_epoch=12"


@pytest.mark.parametrize("method", METHODS)
def test_kills_at_random_moments_change_no_weight(work, tmp_path, method):
    assert finished(start(method, work, tmp_path / "whole", EPOCHS)) == [0]
    moments, folder = random.Random(0), tmp_path / "killed"
    for epoch in (None, 2, 5, 8):
        process = start(method, work, folder, EPOCHS)
        wait_for((folder / "train" / (f"{epoch}epoch.pth" if epoch else "run.json")).exists, 120)
        time.sleep(moments.uniform(0, 0.08))
        os.kill(process.pid, signal.SIGKILL)
        assert finished(process) == [-signal.SIGKILL]
    assert finished(start(method, work, folder, EPOCHS)) == [0]
    assert weights_of(folder) == weights_of(tmp_path / "whole")


def test_a_torn_checkpoint_and_a_full_disk_cost_one_epoch(work, tmp_path):
    arguments = "st", work, tmp_path, "--max_epoch=3"
    assert finished(start(*arguments)) == [0]
    whole, checkpoint = weights_of(tmp_path), tmp_path / "train/checkpoint.pth"
    checkpoint.write_bytes(checkpoint.read_bytes()[:9000])
    assert finished(start(*arguments, prelude=fill_the_disk)) == [1]
    assert checkpoint.exists() or checkpoint.with_name("checkpoint.previous.pth").exists()
    assert finished(start(*arguments)) == [0]
    assert weights_of(tmp_path) == whole and not (tmp_path / "train/1epoch.pth").exists()
