import itertools

from espnet_ext import progress
from espnet_ext.training.trainer import _ReportedEpoch


def test_only_a_job_prints_progress_lines_and_they_count_updates(monkeypatch, capsys):
    monkeypatch.setattr(progress.time, "monotonic", itertools.count(step=2).__next__)
    monkeypatch.setattr(progress.os, "environ", {})
    second_of_three = _ReportedEpoch("ab", 2, 3)
    assert list(second_of_three) == ["a", "b"] and not capsys.readouterr().err
    progress.write_to_log()
    assert list(second_of_three) == ["a", "b"]
    assert capsys.readouterr().err.split()[1::2] == ["2/6", "3/6", "4/6"]
