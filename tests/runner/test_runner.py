import fcntl
import shutil

import pytest

from espnet_ext.errors import InputError
from espnet_ext.runner.plan import Plan, Step, shell_work
from espnet_ext.runner.runner import Runner
from tests.commands import TEMPLATE


def shell_step(stage, name, work, *words, launcher=TEMPLATE / "utils/run.pl", **details):
    return Step(stage, name, [str(launcher)], shell_work(words, work), **details)


class Chain:
    """source -> (stage 1) sorted -> (stage 2) final, in a folder with an awkward name."""

    def __init__(self, tmp_path, capsys):
        self.work, self.capsys = tmp_path / 'it\'s $(touch x) "JOB", é', capsys
        self.work.mkdir()
        (self.work / "source").write_text("b\na\n")

    def __call__(self, first=1, last=2, flag="-s", last_command=("cp",), dry=False):
        steps = [
            shell_step(1, "sort", self.work, "sort", flag, "in:source", "-o", "out:sorted"),
            shell_step(2, "copy", self.work, *last_command, "in:sorted", "out:final"),
        ]
        runner = Runner(Plan({1: "Sort", 2: "Copy"}, steps), self.work, first, last, cores=2)
        runner.dry_run() if dry else runner.run()
        return self.capsys.readouterr().out


@pytest.fixture
def chain(tmp_path, capsys):
    return Chain(tmp_path, capsys)


def test_a_rerun_skips_what_is_current_and_says_why_it_redoes_the_rest(chain):
    assert chain().count("done in") == 2
    assert (chain.work / "final").read_text() == "a\nb\n"
    (chain.work / "source").touch()
    assert chain().count(": current") == 2

    (chain.work / "source").write_text("a\nb\n")
    output = chain()
    assert "source changed" in output and "copy: current" in output  # it sorts to the same

    assert "settings changed (was: -s; now: -r)" in chain(flag="-r")
    assert (chain.work / "final").read_text() == "b\na\n"
    (chain.work / "final").unlink()
    assert "final is missing" in chain(flag="-r")


def test_a_later_stage_names_the_missing_or_stale_one(chain):
    with pytest.raises(InputError, match=r"stage 1 \(Sort\) must run first.*not been run"):
        chain(first=2)
    chain(last=1)
    assert not (chain.work / "final").exists()
    (chain.work / "source").write_text("c\n")
    with pytest.raises(InputError, match=r"source changed.*--stage 1"):
        chain(first=2)


def test_a_dry_run_writes_nothing(chain):
    assert chain(dry=True).count("would run") == 2
    assert [path.name for path in chain.work.iterdir()] == ["source"]
    chain()
    assert "copy: would run, as sort runs first" in chain(flag="-r", dry=True)


def test_a_failed_job_shows_its_cause_and_is_run_again(chain):
    chain()
    with pytest.raises(InputError, match=r"(?s)stage 2, copy.*status 7.*disk on fire.*copy\.log"):
        chain(last_command=["sh", "-c", "echo disk on fire; exit 7"])
    assert "copy: done" in chain()


def test_two_runs_cannot_share_a_folder(chain):
    with open(chain.work / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with pytest.raises(InputError, match="another run"):
            chain()


def test_a_users_own_file_is_never_overwritten(chain):
    (chain.work / "final").write_text("precious")
    with pytest.raises(InputError, match=r"would overwrite .*final"):
        chain()
    assert (chain.work / "final").read_text() == "precious"


def run_script(work, script, version=1, output="out"):
    """One step that writes into work/folder."""
    step = shell_step(
        1, "s", work, "sh", "-c", f'mkdir -p "$0" && cd "$0" && {script}', "out:folder"
    )
    step.work.version, step.work.resumes = version, output == "resumed"
    Runner(Plan({1: "S"}, [step]), work, 1, 1, cores=1).run()
    files = (file for name in ("folder", "earlier") for file in (work / name).rglob("*"))
    return {str(x.relative_to(work)): x.read_text().strip() for x in files if x.is_file()}


def test_a_step_loses_its_own_earlier_files_and_nobody_elses(tmp_path):
    run_script(tmp_path, "echo 1 >old; echo 1 >edited")
    for name in ("edited", "notes", "wanted"):
        (tmp_path / "folder" / name).write_text("mine")
    assert run_script(tmp_path, "echo 2 >new; mv new wanted") == {
        "folder/notes": "mine",
        "folder/wanted": "2",
        "earlier/1/folder/edited": "mine",
        "earlier/1/folder/wanted": "mine",
    }


def test_a_copy_of_a_work_folder_clears_its_own_files_and_not_the_originals(tmp_path):
    run_script(tmp_path / "first", "echo 1 >old")
    shutil.copytree(tmp_path / "first", tmp_path / "second")
    assert run_script(tmp_path / "second", "echo 2 >new") == {"folder/new": "2"}
    assert (tmp_path / "first/folder/old").exists()


def test_what_a_failed_step_wrote_is_cleared_unless_it_goes_on_from_there(tmp_path):
    for output, left in (("out", {}), ("resumed", {"folder/half": "1"})):
        with pytest.raises(InputError):
            run_script(tmp_path / output, "echo 1 >half; false", output=output)
        assert run_script(tmp_path / output, "true", output=output) == left


def test_a_new_version_of_a_step_runs_again(tmp_path, capsys):
    for version in (1, 1, 2):
        run_script(tmp_path, "true", version)
    output = capsys.readouterr().out
    assert output.count("done in") == 2 and "this release does it differently" in output


def test_a_job_array_is_one_submission_and_a_rerun_repeats_only_what_failed(chain):
    work, launcher = chain.work, chain.work.parent / "counting.pl"
    launcher.write_text(f'#!/bin/sh\necho "$@" >>$0.calls\nexec {TEMPLATE}/utils/run.pl "$@"\n')
    launcher.chmod(0o755)
    steps = [
        shell_step(
            1, f"copy.{x}", work, "cp", f"in:{x}", f"out:{x}.copy", launcher=launcher, array="all"
        )
        for x in "abc"
    ]
    runner = Runner(Plan({1: "Copy"}, steps), work, 1, 1, cores=2)
    (work / "a").write_text("a")
    (work / "c").write_text("c")
    with pytest.raises(InputError, match=r"(?s)cannot stat.*copy\.b\.log"):
        runner.run()
    (work / "b").write_text("b")
    runner.run()
    assert [(work / f"{name}.copy").read_text() for name in "abc"] == ["a", "b", "c"]
    first, second = launcher.with_suffix(".pl.calls").read_text().splitlines()
    assert "=1:3 " in first and "=1:1 " in second
