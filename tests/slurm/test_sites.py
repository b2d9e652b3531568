"""slurm.pl at sites that are set up differently.

The limits on arrays are real. Slurm's --clusters needs its accounting database, so `_ROUTER`
stands in for that option, between two real clusters. NFS is stood in for by a late `touch`.
"""

import os
import shutil
import signal
import sys
import time

import pytest

from espnet_ext.runner import run_slurm
from espnet_ext.runner.launcher import parse_request
from tests.commands import failed, run, succeeded
from tests.runner.test_run_pl import wait_for
from tests.slurm.cluster import queued, running_cluster
from tests.slurm.test_slurm_pl import SLEEPER, SLURM_PL, launched, started

# With --clusters, sbatch --parsable prints "id;cluster", and squeue names the cluster first.
_ROUTER = """#!{python} -S
import argparse, os, subprocess, sys
parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
parser.add_argument("-M", "--clusters")
chosen, rest = parser.parse_known_args()
if chosen.clusters:
    assert chosen.clusters == "far"
    os.environ["SLURM_CONF"] = {config!r}
answer = subprocess.run([{program!r}, *rest], stdout=subprocess.PIPE, text=True)
text = answer.stdout
if chosen.clusters and sys.argv[0].endswith("sbatch"):
    text = text.replace("\\n", ";far\\n")
if chosen.clusters and sys.argv[0].endswith("squeue"):
    text = "CLUSTER: far\\n" + text
print(text, end="")
sys.exit(answer.returncode)
"""


@pytest.fixture(scope="module")
def without_arrays(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("far"), "far", max_array_size=0) as config:
        yield config


@pytest.fixture
def replace_program(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")

    def replace(name, script):
        (tmp_path / "bin" / name).write_text(script)
        (tmp_path / "bin" / name).chmod(0o755)

    return replace


@pytest.fixture
def far_jobs(without_arrays, replace_program):
    """Lets `-M far` reach the second cluster, and gives a function that lists the jobs there."""
    for name in ("sbatch", "squeue", "scancel", "scontrol"):
        paths = {"python": sys.executable, "config": without_arrays, "program": shutil.which(name)}
        replace_program(name, _ROUTER.format(**paths))
    return lambda: queued(env=os.environ | {"SLURM_CONF": without_arrays})


def test_jobs_on_another_cluster_keep_its_limits_and_are_followed_there(far_jobs):
    command = ["sleep", "2", ";", "echo", "on-$SLURM_CLUSTER_NAME", ";", "exit", "$((JOB==2))"]
    message = failed(run(SLURM_PL, "-M", "far", "JOB=1:2", "JOB.log", *command))
    assert "1 of 2 failed, as FAILED" in message and "on-far" in message


@pytest.mark.parametrize("kind", [signal.SIGTERM, signal.SIGKILL])
def test_a_job_on_another_cluster_is_cancelled_there(folder, far_jobs, kind):
    launcher = launched("-M", "far", *SLEEPER)
    started(folder)
    launcher.send_signal(kind)
    launcher.wait(10)
    if kind == signal.SIGKILL:
        assert far_jobs()
        run_slurm.cancel_orphans(folder)
    wait_for(lambda: not far_jobs(), 10)


def test_without_arrays_max_jobs_run_tasks_run_at_once(folder, without_arrays, monkeypatch):
    monkeypatch.setenv("SLURM_CONF", without_arrays)
    command = "touch JOB.began; until [ -e go ]; do sleep 0.1; done"
    launcher = launched("-tc", "2", "JOB=1:3", "JOB.log", "bash", "-c", command)
    wait_for(lambda: len(list(folder.glob("*.began"))) >= 2)
    time.sleep(2)
    began = sorted(file.stem for file in folder.glob("*.began"))
    (folder / "go").touch()
    assert launcher.wait(30) == 0 and began == ["1", "2"] and (folder / "3.began").exists()


def test_arrays_keep_within_max_array_tasks(folder, tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("few")
    with running_cluster(home, "few", max_array_size=100, max_array_tasks=2) as config:
        monkeypatch.setenv("SLURM_CONF", config)
        succeeded(run(SLURM_PL, "JOB=1:5", "JOB.log", "echo", "JOB", ">>ran"))
    assert sorted((folder / "ran").read_text().split()) == list("12345")


def test_a_users_filters_for_squeue_and_scancel_hide_no_job(folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("SQUEUE_PARTITION", "gpu")
        patch.setenv("SCANCEL_PARTITION", "gpu")
        assert "as FAILED" in failed(run(SLURM_PL, "log", "false", timeout=20))
        launcher = launched(*SLEEPER)
    started(folder)
    launcher.terminate()
    wait_for(lambda: not queued(), 10)


def test_a_wrapper_of_sbatch_may_print_more_than_the_id(replace_program):
    wrapper = f'#!/bin/sh\n{shutil.which("sbatch")} "$@"\necho Hours left: 120\n'
    replace_program("sbatch", wrapper)
    assert "as FAILED" in failed(run(SLURM_PL, "log", "false", timeout=20))
    replace_program("sbatch", "#!/bin/sh\n")
    assert "printed no job id" in failed(run(SLURM_PL, "log", "true"))


@pytest.fixture(params=["remembered", "forgotten"])
def job_without_status_file(request, replace_program):
    """Slurm forgets a job MinJobAge after its end, which can be 2 s."""
    replace_program("touch", "#!/bin/sh\n")
    if request.param == "forgotten":
        squeue = f'#!/bin/sh\n{shutil.which("squeue")} "$@" | sed /COMPLETED/d\n'
        replace_program("squeue", squeue)
    return request.param


def test_a_status_file_that_shows_late_is_waited_for(folder, job_without_status_file):
    launcher = launched("log", "true")
    wait_for(lambda: (folder / "log").exists() and not queued())
    time.sleep(3)
    assert launcher.poll() is None
    (folder / "q/log/0.done").touch()
    assert launcher.wait(10) == 0


def test_slurms_account_counts_if_no_status_file_shows(job_without_status_file, monkeypatch):
    monkeypatch.setattr(run_slurm, "_LATE_FILE_SECONDS", 1)
    submission = run_slurm.Submission(parse_request(["log", "true"]))
    submission.submit()
    failures = submission.wait()
    if job_without_status_file == "forgotten":
        assert "left no status file" in failures[0]
    else:
        assert not failures
