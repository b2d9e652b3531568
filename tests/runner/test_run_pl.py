import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.commands import TEMPLATE, failed, run, succeeded

RUN_PL = TEMPLATE / "utils/run.pl"


def wait_for(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid):
    """An orphan stays a zombie until init collects it, which in a container can take long."""
    try:
        return "(zombie)" in Path(f"/proc/{int(pid)}/status").read_text()
    except OSError:
        return True


def test_an_array_with_pipes_and_spaces(tmp_path):
    log = tmp_path / "my logs/JOB.log"
    command = ["echo", "task  JOB $(never)", "|", "tr", "a-z", "A-Z"]
    result = run(RUN_PL, "--mem", "2G", "JOB=1:3", "--num_threads", "4", log, *command)
    assert succeeded(result) + result.stderr == ""
    lines = (tmp_path / "my logs/2.log").read_text().splitlines()
    assert lines[0].startswith("# echo") and lines[2] == "TASK  2 $(NEVER)"
    assert "threads=4" in lines[-2] and "(code 0)" in lines[-1]


def test_the_status_never_comes_from_the_log(tmp_path):
    command = ["echo", "done", "with", "status", "0", ";", "exit", "$((JOB==2?3:0))"]
    message = failed(run(RUN_PL, "JOB=1:3", tmp_path / "JOB.log", *command))
    assert "1 of 3 failed, with status 3" in message and "2.log" in message


def test_max_jobs_run(tmp_path):
    command = ["mkdir", "busy", "&&", "sleep", "0.1", "&&", "rmdir", "busy"]
    succeeded(run(RUN_PL, "--max-jobs-run", 1, "JOB=1:3", "JOB.log", *command, cwd=tmp_path))
    failed(run(RUN_PL, "--max-jobs-run", 3, "JOB=1:3", "JOB.log", *command, cwd=tmp_path))


@pytest.mark.parametrize(
    "options",
    [
        "-p gpu",
        "-V",
        "-pe smp 4",
        "-pe smp 2-4",
        "-sync y -q all.q JOB=1 -l mem_free=2G,ram_free=2G",
        "-N2",
        "--mem=2G",
    ],
)
def test_options_for_a_queue_are_accepted(tmp_path, options):
    succeeded(run(RUN_PL, *options.split(), "log", "echo", "hello", cwd=tmp_path))
    assert (tmp_path / "log").read_text().splitlines()[2] == "hello"


@pytest.mark.parametrize("options", ["-tc 1 --max-jobs-run 3", "--max-jobs-run 1 -tc 3"])
def test_the_smallest_limit_on_jobs_holds(tmp_path, options):
    command = ["mkdir", "busy", "&&", "sleep", "0.1", "&&", "rmdir", "busy"]
    succeeded(run(RUN_PL, *options.split(), "JOB=1:3", "JOB.log", *command, cwd=tmp_path))


def test_the_launchers_run_on_a_bare_python_3_9(tmp_path):
    found = [*Path.home().glob(".pyenv/versions/3.9.*/bin/python"), shutil.which("python3.9")]
    if not found[0]:
        pytest.skip("there is no Python 3.9")
    succeeded(run(found[0], "-IS", RUN_PL, "JOB=1:2", tmp_path / "JOB.log", "true"))
    assert "usage" in failed(run(found[0], "-IS", RUN_PL.with_name("slurm.pl")))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--gpu", "needs a value"),
        ("-pe smp", "needs a value"),
        ("log", "usage"),
        ("JOB=3:1 JOB.log true", "not a valid range"),
        ("JOB=1:2 log true", "must contain JOB"),
        ("--max-jobs-run 0 log true", "positive number"),
    ],
)
def test_usage_errors(tmp_path, arguments, message):
    assert message in failed(run(RUN_PL, *arguments.split(), cwd=tmp_path))


@pytest.mark.parametrize("kind", [signal.SIGTERM, signal.SIGHUP])
def test_no_job_outlives_the_launcher(tmp_path, kind):
    if signal.getsignal(kind) == signal.SIG_IGN:
        pytest.skip("the tests run under nohup")
    pid = tmp_path / "pid"
    launcher = subprocess.Popen(
        [RUN_PL, tmp_path / "log", "sh", "-c", f"echo $$ >{pid}; exec sleep 60"]
    )
    wait_for(lambda: pid.exists() and pid.read_text())
    launcher.send_signal(kind)
    assert launcher.wait(20) != 0
    wait_for(lambda: has_ended(pid.read_text()))


def test_a_job_that_is_just_starting_is_stopped_too(tmp_path):
    program = """
import os, signal, sys
from espnet_ext.runner import run_local

def start_and_be_stopped(command, log):
    job = run_local._in_bash(command, log)
    print(job.pid, flush=True)
    os.kill(os.getpid(), signal.SIGTERM)
    return job

run_local.main(sys.argv[1:], start_and_be_stopped)
"""
    pid = run(sys.executable, "-c", program, tmp_path / "log", "sleep", "60").stdout
    assert has_ended(pid)
    assert "(code -15)" in (tmp_path / "log").read_text()
