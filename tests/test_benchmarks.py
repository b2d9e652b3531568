"""One row's failure costs no other row, and the search is compared only where ESPnet's is sound."""

import importlib
import json
import sys
from unittest import mock

import numpy as np
import pytest
import torch
from espnet2.asr.ctc import CTC

from benchmarks.attention import check_search_scores
from benchmarks.comparison import Failure
from espnet_ext.search.beam import BeamOptions, beam_search
from tests.commands import ROOT, run
from tests.search.test_beam import EOS, RNN, SIZE, WIDTH, build_decoder, stock_search

HEADER = """
import os, signal
from benchmarks.comparison import Comparison, attempt
from benchmarks.measure import Measured
def row(name, agrees):
    assert agrees, "the sides differ"
    return Comparison(name, "peer", Measured(1, 0), Measured(2, 0))
def compare():
"""
MODULES = {
    "lfmmi": "yield attempt('bad', row, False); yield attempt('after a bad row', row, True)",
    "training": "raise OSError('no model')",
    "decoding": "os.kill(os.getpid(), signal.SIGKILL)",
    "features": "yield attempt('after a crash', row, True)",
}


def run_mock_benchmarks(folder, *names):
    for name, body in MODULES.items():
        (folder / f"{name}.py").write_text(f"{HEADER}    {body}\n")
    start = f"import benchmarks; benchmarks.__path__.insert(0, {str(folder)!r})"
    code = f"{start}; import benchmarks.__main__"
    return run(sys.executable, "-c", code, "--json", *names, cwd=ROOT)


def test_failures_are_reported_and_the_other_rows_are_printed(tmp_path):
    result = run_mock_benchmarks(tmp_path, *MODULES)
    names = [json.loads(line)["name"] for line in result.stdout.splitlines()]
    assert names == ["after a bad row", "after a crash"] and result.returncode == 1
    for cause in ("error: bad: ", "the sides differ", "no model", "decoding: Killed"):
        assert cause in result.stderr
    assert run_mock_benchmarks(tmp_path, "lfmmi").returncode == 1
    assert run_mock_benchmarks(tmp_path, "features").returncode == 0


@pytest.mark.parametrize(
    ("name", "breaking", "rows"),
    [
        ("attention", "read_yaml build_model", 10),
        ("features", "kaldi", 4),
        ("lfmmi", "objective", 2),
        ("translation", "MtTask.parse", 2),
    ],
)
def test_a_module_goes_on_after_a_failed_row(monkeypatch, name, breaking, rows):
    monkeypatch.delenv("KALDI_DEN_FST", raising=False)
    for function in breaking.split():
        monkeypatch.setattr(f"benchmarks.{name}.{function}", mock.Mock(side_effect=OSError("oops")))
    found = list(importlib.import_module(f"benchmarks.{name}").compare())
    assert len({row.name for row in found}) == rows
    assert all(isinstance(row, Failure) and "oops" in row.cause for row in found)


@torch.no_grad()
def test_espnets_rnn_search_can_outrun_the_frames_where_ours_ends_in_time():
    decoder, ctc = build_decoder("attention_lstm", RNN, SIZE, WIDTH).eval(), CTC(SIZE, WIDTH)
    decoder.output.bias[EOS] -= 20
    decoder.output.bias[1] += 20  # a repeated token takes two frames
    memory, options = torch.randn(1, 6, WIDTH), BeamOptions(1, 0.3)
    stock = float(stock_search(decoder, ctc, memory[0], options)[0].score)
    lengths, log_probs = torch.tensor([6]), ctc.log_softmax(memory)
    ours = beam_search(decoder, memory, lengths, EOS, options, log_probs)[0][0]
    assert stock == pytest.approx(-3e9) and ours.tokens == [1, 1, 1]
    assert "1 of 3" in check_search_scores([ours.score, -5.0, -6.0], [stock, -5.0, -6.0])


@pytest.mark.parametrize(
    ("ours", "stock"),
    [([-5.0, -7.0], [-5.0, -6.0]), ([-np.inf, -5.0, -6.0], [-3e9, -5.0, -6.0]), ([-5.0], [-3e9])],
)
def test_other_disagreements_of_the_searches_fail(ours, stock):
    with pytest.raises(AssertionError):
        check_search_scores(ours, stock)
