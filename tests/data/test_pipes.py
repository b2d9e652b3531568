"""The commands of a wav.scp: decoders run, and nothing else does."""

import json
import os
import shutil

import numpy as np
import pytest
import soundfile
from lhotse import CutSet, Recording

from espnet_ext.data.audio import read_audio
from espnet_ext.data.decoders import DECODERS
from espnet_ext.data.sources import read_source
from espnet_ext.errors import InputError
from tests.commands import espnet_ext, failed, succeeded
from tests.speech import RATE, write_audio


@pytest.fixture
def data(tmp_path):
    """A Kaldi directory in a downloaded recipe folder, which holds a.wav."""
    write_audio(tmp_path / "download/a.wav")
    (tmp_path / "download/a.m3u").write_text("a.wav\n")
    (tmp_path / "download/data/train").mkdir(parents=True)
    return tmp_path / "download/data/train"


def write_program(path, tmp_path):
    """It notes its arguments in `calls`, and prints a.wav."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = f'echo "$@" >>{tmp_path}/calls', f"{shutil.which('cat')} {tmp_path}/download/a.wav"
    path.write_text("\n".join(["#!/bin/sh", *lines]))
    path.chmod(0o755)
    return path


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """Puts a stand-in for each decoder on PATH."""
    for name in DECODERS:
        write_program(tmp_path / "bin" / name, tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    return tmp_path / "calls"


def read(data, command, **options):
    (data / "wav.scp").write_text(f"r {command} |\n")
    return read_source(data, data / "piped", **options)


@pytest.mark.parametrize(
    "command",
    [
        "/elsewhere/kaldi/tools/sph2pipe_v2.5/sph2pipe -f wav -p -c 1 a.wav",
        "sph2pipe -f wav -p -c 2 a.wav | sox -t wav - -t wav - speed 0.9 | sox -R - -p vol 0.3",
        "sox -r 8000 -t raw -e signed-integer -b16 a.wav --channels=1 -t wav - remix 1 rate -v 16k",
        "flac -cds a.wav",
        "ffmpeg -i a.wav -f wav -ar 16000 -ab 16 -ac 1 - 2>/dev/null",
        "ffmpeg -v 8 -i 'a.wav' -af 'pan=mono|c0=c1' -f wav -acodec pcm_s16le pipe:1",
        "lame --quiet --decode a.wav -",
        "oggdec -Q -o - a.wav",
        "gunzip -c a.wav|shorten -x - -",
    ],
)
def test_the_pipes_of_recipes_run(data, calls, command):
    source = read(data, command)
    assert not source.faults and len(source.utterances[0].read(RATE))
    assert str(data.parents[1] / "a.wav") in calls.read_text().splitlines()[0]


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("python3 decode.py", "python3 is not one of"),
        ("cat a.wav | tee out.wav", "tee is not one of"),
        ("cat a.wav; cat a.wav", "';' needs a shell"),
        ("cat a.wav || cat a.wav", "no program before it"),
        ("cat a.wav >out.wav", "'>out.wav' needs"),
        ('cat "$(echo a.wav)"', "needs a shell"),
        ("cat `echo a.wav`", "needs a shell"),
        ("cat /dev/null", "not a local file"),
        ("SOX_OPTS=-q sox a.wav -t wav -", "SOX_OPTS=-q is not one of"),
        ("sox a.wav out.wav", "'out.wav'"),
        ("sox a.wav out.wav trim 0 1", "'out.wav'"),
        ("sox '|cat a.wav' -t wav -", "not a local file"),
        ("sox file://a.wav -t wav -", "not a local file"),
        ("sox a.m3u -t wav -", "playlist"),
        ("sox a.wav -t alsa -", "'alsa'"),
        ("sox a.wav -t wav - spectrogram", "'spectrogram'"),
        ("sox a.wav -t wav - rate 8k noiseprof out", "'noiseprof'"),
        ("sox --effects-file a.m3u a.wav -t wav -", "--effects-file"),
        ("ffmpeg -i a.wav out.wav -f wav -", "writes to out.wav"),
        ("ffmpeg -i concat:a.wav -f wav -", "not a local file"),
        ("ffmpeg -f concat -i a.m3u -f wav -", "'concat'"),
        ("ffmpeg -i a.wav -f tee -", "'tee'"),
        ("ffmpeg -report -i a.wav -f wav -", "-report"),
        ("ffmpeg -i a.wav -af volume=2,ametadata=print:file=out -f wav -", "ametadata"),
        ("flac -d a.wav", "standard output"),
        ("flac -cd -o out.wav a.wav", "-o is not"),
        ("flac -cd --delete-input-file a.wav", "--delete-input-file"),
        ("sph2pipe -f wav a.wav a.m3u", "write to a.m3u"),
        ("lame --decode a.wav", "standard output"),
        ("oggdec -o - -o out.wav a.wav", "writes to out.wav"),
        ("gunzip a.wav", "standard output"),
    ],
)
def test_anything_else_is_named_and_no_part_of_it_runs(data, calls, command, named):
    (fault,) = read(data, command).faults
    cause = fault.message.partition("was not run")[2]
    assert named in cause and "--allow-commands" in cause and not calls.exists()


def test_a_program_runs_by_its_path_unless_it_came_with_the_data(data, tmp_path, monkeypatch):
    monkeypatch.chdir(data)
    own, beside = (write_program(x / "sph2pipe", tmp_path) for x in (data, data.parents[1] / "bin"))
    for program in (own, beside, "./sph2pipe", "bin/sph2pipe"):
        assert "come with the data" in read(data, f"{program} a.wav").faults[0].message
    for folder in (".", data):
        with monkeypatch.context() as patch:
            patch.setenv("PATH", str(folder))
            assert "come with the data" in read(data, "sph2pipe a.wav").faults[0].message
    assert not (tmp_path / "calls").exists()
    installed = write_program(tmp_path / "kaldi/tools/sph2pipe", tmp_path)
    assert not read(data, f"{installed} a.wav").faults and (tmp_path / "calls").exists()


@pytest.mark.parametrize(
    "command",
    [
        "sox a.flac -t wav - | sox -t wav - -b 16 -t wav - remix 1",
        "flac -c -d -s a.flac",
        "ffmpeg -i a.flac -f wav -ar 8000 -ab 16 -ac 1 -",
        "cat a.flac | ffmpeg -i pipe:0 -f wav pipe:1",
        "cat a.flac | cat",
    ],
)
def test_the_real_programs_take_the_checked_arguments(data, command):
    if not all(shutil.which(stage.split()[0]) for stage in command.split("|")):
        pytest.skip("the program is not installed")
    samples = read_audio(data.parents[1] / "a.wav", RATE)
    soundfile.write(data / "a.flac", samples, RATE)
    (utterance,) = read(data, command).usable().utterances
    np.testing.assert_allclose(utterance.read(RATE), samples, atol=1e-4)


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")
def test_ffmpeg_does_not_follow_a_playlist_that_is_named_like_audio(data):
    write_audio(data / "b.wav")
    (data / "list.wav").write_text("ffconcat version 1.0\nfile b.wav\n")
    assert "whitelist" in read(data, "ffmpeg -i list.wav -f wav -").faults[0].message


def test_a_failure_or_a_missing_file_is_not_blamed_on_permission(data):
    for command, cause in (("cat b.wav", "there is no file b.wav"), ("zcat a.wav", "gzip format")):
        (fault,) = read(data, command).faults
        assert cause in fault.message and "--allow-commands" not in fault.message


@pytest.mark.parametrize(
    "words",
    [
        "check-data DATA",
        "import-data DATA out",
        "step import-source DATA out",
        "transcribe model DATA",
        "align model DATA",
    ],
)
def test_each_command_needs_the_option(data, tmp_path, words):
    (data / "wav.scp").write_text("r touch ran; cat download/a.wav |\n")
    command = [data if word == "DATA" else word for word in words.split()]
    refused = espnet_ext(*command, cwd=tmp_path)
    assert "--allow-commands" in failed(refused) + refused.stdout
    assert not (tmp_path / "ran").exists()
    espnet_ext(*command, "--allow-commands", cwd=tmp_path)
    assert (tmp_path / "ran").exists()


def test_no_other_table_or_path_runs_a_command(data, tmp_path):
    (data / "wav.scp").write_text("r a.wav\n")
    for name in ("feats.scp", "cmvn.scp", "text", "utt2spk"):
        (data / name).write_text("r touch${IFS}ran|\n")
    succeeded(espnet_ext("import-data", data, "| touch ran", cwd=tmp_path))
    (tmp_path / "| touch ran/cuts_train.jsonl.gz").rename(tmp_path / "pipe:touch ran #.jsonl.gz")
    succeeded(espnet_ext("check-data", "pipe:touch ran #.jsonl.gz", cwd=tmp_path))
    assert not (tmp_path / "ran").exists()


def test_a_manifests_transform_cannot_run_a_command(tmp_path):
    recording = Recording.from_file(write_audio(tmp_path / "r.wav"))
    manifest = tmp_path / "cuts.jsonl"
    CutSet.from_cuts([recording.reverb_rir(recording).to_cut()]).to_file(manifest)
    assert len(read_source(manifest, tmp_path).utterances) == 1
    cut = json.loads(manifest.read_text())
    (response,) = cut["recording"]["transforms"][0]["kwargs"]["rir"]["sources"]
    response.update(type="command", source=f"touch {tmp_path}/ran; cat {tmp_path}/r.wav")
    manifest.write_text(json.dumps(cut) + "\n")
    with pytest.raises(InputError, match=r"Only wav\.scp may run commands"):
        read_source(manifest, tmp_path).utterances[0].read(RATE)
    assert not (tmp_path / "ran").exists()
