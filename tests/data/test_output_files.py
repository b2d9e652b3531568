"""The files of `transcribe --output-dir` and `align --textgrid`, with a stand-in for the model."""

import os
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

import espnet_ext
from espnet_ext.alignment.results import Reading
from espnet_ext.cli import align, transcribe
from espnet_ext.cli.output_files import OutputFiles
from espnet_ext.errors import InputError
from espnet_ext.recognizer import Transcript
from tests.speech import RATE, write_audio


@pytest.fixture
def loaded(monkeypatch):
    """The models that were loaded."""
    models = []

    def load(model, *_, **__):
        models.append(model)
        return SimpleNamespace(
            sample_rate=RATE,
            each=lambda audio, times: (Transcript(["ab"], []) for own in audio if list(own)),
            aligner=SimpleNamespace(
                passage=str,
                read_each=lambda found, _: (Reading([], len([*blocks])) for blocks, _ in found),
            ),
        )

    monkeypatch.setitem(vars(espnet_ext), "Recognizer", load)
    return models


@pytest.fixture(params=[".text", ".eaf", ".vtt", ".TextGrid"])
def suffix(request):
    return request.param


def run(tmp_path, suffix, names, *options):
    for name in names:
        write_audio(tmp_path / "in/new.wav").rename(tmp_path / f"in/{name}.wav")
        (tmp_path / f"in/{name}.txt").write_text("ab")
    if suffix == ".TextGrid":
        module, output = align, ["--textgrid", str(tmp_path)]
    else:
        module, output = transcribe, ["--format", suffix[1:], "--output-dir", str(tmp_path)]
    words = ["model", str(tmp_path / "in"), *output, *options]
    return CliRunner().invoke(module.command, words)


def test_corrected_files_are_kept_before_the_model_loads(tmp_path, loaded, suffix):
    (tmp_path / f"b{suffix}").write_text("corrected")
    error = run(tmp_path, suffix, "ab").exception
    assert f"b{suffix}; name another folder, or give --overwrite" in str(error)
    assert not loaded and not (tmp_path / f"a{suffix}").exists()
    assert (tmp_path / f"b{suffix}").read_text() == "corrected"
    assert run(tmp_path, suffix, "ab", "--overwrite").exit_code == 0
    assert (tmp_path / f"b{suffix}").read_text() != "corrected"


def test_an_odd_name_costs_no_other_file(tmp_path, loaded, suffix):
    result = run(tmp_path, suffix, ["a" * 251, os.fsdecode(b"caf\xe9"), "z"])
    assert str(result.exception) == "1 of 3 inputs failed" and "too long" in result.stderr
    assert sorted(file.stem for file in tmp_path.glob(f"*{suffix}")) == ["caf%25E9", "z"]


def test_two_ids_never_share_a_file(tmp_path):
    ids = ["a/b", "a%2Fb", "x", "X"]
    files = OutputFiles(tmp_path, ".text", ids, overwrite=True)
    for key in ids[:3]:
        files.write(key, [key])
    if not (tmp_path / "X.text").exists():  # make it look like a disk that ignores case
        (tmp_path / "X.text").hardlink_to(tmp_path / "x.text")
    with pytest.raises(InputError, match=r"treats X\.text as x\.text"):
        files.write("X", ["X"])
    assert {file.read_text().strip() for file in tmp_path.iterdir()} == set(ids[:3])
