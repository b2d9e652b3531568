"""Whether torch's threads spin while they wait."""

import os
import re
import subprocess
import sys

import pytest

from espnet_ext import wait_policy
from tests.commands import espnet_ext


@pytest.mark.parametrize(
    ("others", "threads", "policy"),
    [(0, "", None), (1, "", "PASSIVE"), (2, "2", None), (3, "2", "PASSIVE"), (9, "1", None)],
)
def test_threads_sleep_only_if_too_few_of_four_cores_are_free(
    tmp_path, monkeypatch, others, threads, policy
):
    (tmp_path / "loadavg").write_text(f"0.1 0.1 0.1 {others + 1}/200 999\n")
    monkeypatch.setattr(wait_policy, "_LOAD", tmp_path / "loadavg")
    monkeypatch.setattr(os, "cpu_count", lambda: 4)
    monkeypatch.setattr(os, "environ", {"OMP_NUM_THREADS": threads})
    wait_policy.choose_wait_policy()
    assert os.environ.get("OMP_WAIT_POLICY") == policy


@pytest.mark.parametrize("own", [{}, {"OMP_WAIT_POLICY": "ACTIVE"}])
def test_beside_a_busy_program_torchs_threads_sleep_unless_the_user_chose(own):
    others = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    threads = {"OMP_NUM_THREADS": str(max(os.cpu_count(), 2)), "OMP_DISPLAY_ENV": "VERBOSE"}
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:  # this command imports torch, and then fails on the page
            result = espnet_ext("install-k2", "--dry-run", "--page=no", env=others | own | threads)
        finally:
            busy.kill()
    spins = int(re.findall(r"GOMP_SPINCOUNT = '(\d+)'", result.stderr)[0])
    assert spins > 0 if own else spins == 0
