"""Each way in which Kaldi's slurm.pl fails, on a real Slurm."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

from tests.commands import ROOT, TEMPLATE, failed, run, succeeded
from tests.recipe.test_end_to_end import CONFIGS
from tests.runner.test_run_pl import wait_for
from tests.slurm.cluster import queued
from tests.speech import write_kaldi_dir
from tests.toy_work import command_line, weights_of

SLURM_PL = TEMPLATE / "utils/slurm.pl"
SLEEPER = ["log", "echo", "$$", ">pid", ";", "echo", "last-$((1+1))", ";", "exec", "sleep", "200"]


def launched(*arguments):
    def heed_signals():  # also under nohup
        for kind in (signal.SIGHUP, signal.SIGINT):
            signal.signal(kind, signal.SIG_DFL)

    command = [SLURM_PL, *arguments]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed_signals)


def started(folder):
    wait_for(lambda: (folder / "log").exists() and "last-2" in (folder / "log").read_text())


def test_an_array_past_the_limit_runs_each_task_once_in_path_shs_environment(folder, monkeypatch):
    monkeypatch.setenv("LEAK", "leaked")
    (folder / "path.sh").write_text("export GREETING=hello\n")
    command = ["echo", "$GREETING$LEAK", "task  JOB", "$(echo>>count)", "|", "tr", "a-z", "A-Z"]
    result = run(
        SLURM_PL, "--mem", "1G", "JOB=3:8", "--num_threads", "2", "my logs/JOB.log", *command
    )
    assert succeeded(result) + result.stderr == ""
    assert (folder / "count").read_text() == "\n" * 6
    for number in range(3, 9):
        lines = (folder / f"my logs/{number}.log").read_text().splitlines()
        assert lines[2] == f"HELLO TASK  {number}" and "threads=2" in lines[3]


def test_max_jobs_run_holds_across_the_parts_of_a_split_array():
    command = ["mkdir", "busy", "&&", "sleep", "0.3", "&&", "rmdir", "busy"]
    succeeded(run(SLURM_PL, "--max-jobs-run", 1, "JOB=1:5", "JOB.log", *command))


def test_the_status_never_comes_from_the_log():
    command = ["echo", "done", "with", "status", "0", ";", "exit", "$((JOB==2?3:0))"]
    message = failed(run(SLURM_PL, "JOB=1:3", "JOB.log", *command))
    assert "1 of 3 failed" in message and "see 2.log" in message and "status 3" in message


@pytest.mark.parametrize(
    ("how", "reason"), [("scancel", "CANCELLED"), ("kill", "signal 9"), ("time limit", "TIMEOUT")]
)
def test_a_killed_job_is_reported_at_once(folder, how, reason):
    launcher = launched(*["--time", "1"] * (how == "time limit"), *SLEEPER)
    started(folder)
    pid = int((folder / "pid").read_text())
    if how == "scancel":
        succeeded(run("scancel", *queued()))
    elif how == "kill":
        os.kill(pid, signal.SIGKILL)
    wait_for(lambda: not queued(), 120)
    message = launcher.communicate(timeout=10)[1]
    assert launcher.returncode == 1 and reason in message and "last-2" in message


def test_a_job_that_cannot_start_shows_why_and_fails_if_cancelled(folder):
    (folder / "conf").mkdir()
    (folder / "conf/slurm.conf").write_text("command sbatch -p closed  # the site's\n")
    launcher = launched("JOB=1:2", "JOB.log", "true")
    assert "waiting in the queue: PartitionDown" in launcher.stderr.readline()
    succeeded(run("scancel", *queued()))
    assert "2 of 2 failed, as CANCELLED" in launcher.communicate(timeout=10)[1]


@pytest.mark.parametrize("kind", [signal.SIGHUP, signal.SIGINT, signal.SIGTERM])
def test_no_job_outlives_the_launcher(folder, kind):
    launcher = launched(*SLEEPER)
    started(folder)
    launcher.send_signal(kind)
    assert launcher.wait(10) != 0
    wait_for(lambda: not queued(), 10)


def test_the_job_of_a_killed_launcher_ends_before_the_same_log_has_another(folder):
    launcher = launched(*SLEEPER)
    started(folder)
    launcher.kill()
    assert launcher.wait() and queued()
    succeeded(run(SLURM_PL, "log", "!", "kill", "-0", (folder / "pid").read_text().strip()))


def test_no_job_is_left_by_a_ctrl_c_during_submission(folder):
    (folder / "slow").write_text('#!/bin/sh\ntouch submitting; sleep 1; exec sbatch "$@"\n')
    (folder / "slow").chmod(0o755)
    (folder / "site.conf").write_text("command ./slow\n")
    launcher = launched("--config", "site.conf", *SLEEPER)
    wait_for((folder / "submitting").exists)
    launcher.send_signal(signal.SIGINT)
    assert launcher.wait(10) != 0
    time.sleep(1.5)
    wait_for(lambda: not queued(), 10)


def test_a_gpu_job_gets_the_cpus_that_it_asks_for(folder):
    rules = "option num_threads=* --cpus-per-task $0\noption gpu=* --gres=gpu:$0 -c $0\n"
    (folder / "site.conf").write_text(f"command sbatch\n{rules}")
    for order in (1, -1):
        options = [
            word for pair in ["--gpu 1", "--num-threads 4"][::order] for word in pair.split()
        ]
        succeeded(
            run(SLURM_PL, "--config", "site.conf", *options, "log", "echo", "$SLURM_CPUS_ON_NODE")
        )
        assert (folder / "log").read_text().splitlines()[2] == "4"


@pytest.mark.parametrize(
    ("options", "variable", "value"),
    [
        ("-p gpu", "SLURM_JOB_PARTITION", "gpu"),  # over the config's
        ("TASK=1 -s -c3 -J mine", "SLURM_JOB_NAME-$SLURM_CPUS_ON_NODE", "mine-3"),
        ("-pe smp 4 -sync y -tc 2", "SLURM_JOB_PARTITION-$SLURM_CPUS_ON_NODE", "cpu-4"),
        ("-V", "GREETING", "hello"),
    ],
)
def test_short_options_reach_sbatch(folder, monkeypatch, options, variable, value):
    monkeypatch.setenv("GREETING", "hello")
    monkeypatch.setenv("SLURM_ARRAY_TASK_ID", "7")  # as if slurm.pl itself ran in an array
    rules = "default gpu=0\noption gpu=0 -p cpu\noption num_threads=* -c $0\n"
    (folder / "site.conf").write_text(f"command sbatch --export=PATH\n{rules}")
    succeeded(run(SLURM_PL, "--config=site.conf", *options.split(), "log", "echo", f"${variable}"))
    assert (folder / "log").read_text().splitlines()[2] == value
    assert (folder / "q/log/0.done").exists()


def test_a_requeued_job_keeps_its_log(folder):
    launcher = launched("log", "test", "-f", "pid", "||", "{", *SLEEPER[1:], ";", "}")
    started(folder)
    (job,) = queued()
    succeeded(run("scontrol", "requeue", job))
    wait_for(lambda: run("squeue", "-h", "-o", "%T").stdout == "PENDING\n")
    time.sleep(2)  # a node refuses the job within the second in which it revoked its credential
    succeeded(run("scontrol", "update", f"JobId={job}", "StartTime=now"))
    assert launcher.wait(60) == 0, launcher.stderr.read()
    log = (folder / "log").read_text()
    assert "last-2" in log and log.count("# Started") == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--gpu", "needs a value"),
        ("-p nowhere log true", "invalid partition"),
        ("--tim 5 log true", "did you mean 'time'"),
        ("--gpu 9 log true", "sbatch: error"),
        ("--config nowhere log true", "nowhere"),
    ],
)
def test_usage_errors(arguments, message):
    assert message in failed(run(SLURM_PL, *arguments.split()))


def test_a_recipe_runs_through_it_and_trains_on_two_nodes(folder):
    write_kaldi_dir(folder / "toy", 70, 7)
    options = ["--targets=toy", "--data=toy", "--speed-factors=1.0", "--work-dir=w", "--cores=1"]
    for kind in ("features", "lang", "train", "decode"):
        (folder / f"{kind}.yaml").write_text(CONFIGS[kind])
        options.append(f"--{kind}-config={kind}.yaml")
    recipe = [ROOT / "egs2/an4/lfmmi1/run.sh", "--cmd-backend", "slurm", "--num-nodes=2", *options]
    planned = succeeded(run(*recipe, "--dry-run")).count("\n    sbatch ")
    succeeded(run(*recipe))
    assert len(list(folder.glob("w/log/q/*/0.done"))) == planned >= 8
    assert ":0/2]" in (folder / "w/log/train.mono.toy.log").read_text()
    (row,) = json.loads((folder / "w/exp/results.json").read_text())
    assert row["wer"] < 50


def test_espnets_own_launcher_starts_a_training_on_two_nodes(folder, work, tmp_path):
    configs, flags = command_line("st", work, tmp_path / "train")
    training = [
        "step",
        "train",
        "st",
        f"--config={configs[0]}",
        f"--network={tmp_path}/network",
        *flags,
    ]
    options = [
        "--cmd",
        SLURM_PL,
        "--log",
        "log",
        "--ngpu=0",
        "--num_nodes=2",
        f"--init_file_prefix={tmp_path}/ranks",
    ]
    succeeded(
        run(sys.executable, "-m", "espnet2.bin.launch", *options, "--", "espnet-ext", *training)
    )
    assert ":0/2]" in (folder / "log").read_text() and weights_of(tmp_path)
