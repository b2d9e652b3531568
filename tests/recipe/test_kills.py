"""A whole recipe that is killed again and again."""

import contextlib
import os
import random
import signal
import subprocess
import time
from pathlib import Path

from tests.commands import ROOT, run, succeeded
from tests.recipe.test_end_to_end import CONFIGS
from tests.runner.test_run_pl import wait_for
from tests.speech import write_kaldi_dir

# As a step starts, or as it begins to write a path.
MOMENTS = [
    ("check", None),
    *(("import.toy", at) for at in (None, "manifests/imported/toy")),
    *(("split.toy", at) for at in (None, "splits/toy/dev")),
    *(("prepare.toy", at) for at in (None, "data/toy/train")),
    *(("features.toy", at) for at in (None, "dump/toy/train_sp")),
    ("lang.toy", "lang/toy"),
    *(
        ("train.mono.toy", f"exp/mono/toy/train/{name}")
        for name in ("run.json", "1epoch.pth", "3epoch.pth")
    ),
    ("word_lm.toy", None),
    ("graph.toy", "graph/toy"),
    *(("decode.mono.toy", at) for at in (None, "exp/mono/toy/decode")),
    ("export.mono.toy", None),
    *(("results", at) for at in (None, "exp/results.json")),
]


def kill_session(leader):
    """As a power cut would: the runner, its launchers and their jobs."""
    while pids := run("pgrep", "--session", leader.pid, "--runstates", "D,R,S,T").stdout.split():
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)
    leader.wait()


def test_twenty_kills_over_all_stages_lose_nothing(tmp_path):
    write_kaldi_dir(tmp_path / "toy", 70, 7)
    recipe = [
        ROOT / "egs2/an4/lfmmi1/run.sh",
        "--targets=toy",
        "--data=toy",
        "--cores=1",
        "--speed-factors=1.0",
    ]
    for kind in ("features", "lang", "train", "decode"):
        (tmp_path / f"{kind}.yaml").write_text(CONFIGS[kind])
        recipe.append(f"--{kind}-config={kind}.yaml")
    unbroken = subprocess.Popen(
        [*recipe, "--work-dir=whole"], cwd=tmp_path, stdout=subprocess.DEVNULL
    )
    work, delays = tmp_path / "killed", random.Random(0)
    assert len(MOMENTS) == 20
    for step, written in MOMENTS:
        options = {"cwd": tmp_path, "stdout": subprocess.DEVNULL, "start_new_session": True}
        runner = subprocess.Popen([*recipe, "--work-dir=killed"], **options)
        wait_for((work / (written or f"records/{step}.json")).exists, 240)
        time.sleep(delays.uniform(0, 0.02))
        kill_session(runner)
        assert runner.returncode in (0, -signal.SIGKILL)
    succeeded(run(*recipe, "--work-dir=killed", cwd=tmp_path))
    assert unbroken.wait() == 0
    for name in ("results.json", *Path(tmp_path, "whole/exp").glob("mono/toy/model/*")):
        whole = tmp_path / "whole/exp" / name
        assert whole.read_bytes() == (work / whole.relative_to(tmp_path / "whole")).read_bytes()
