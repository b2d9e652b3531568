"""What import-data writes. Python's `wave` stands in for Kaldi's reader of 16-bit WAV."""

import os
import wave

import numpy as np
import pytest
import soundfile

from espnet_ext.data.export import export_source
from espnet_ext.data.sources import read_source, set_aside_untranscribed
from espnet_ext.data.tables import read_table
from tests.commands import espnet_ext, failed, succeeded
from tests.speech import RATE, write_audio

TONE = 0.5 * np.sin(np.arange(RATE) / 3)


def exported(source, tmp_path):
    found = read_source(source, tmp_path)
    set_aside_untranscribed(found)
    export_source(found, tmp_path / "out", False)
    return read_table(tmp_path / "out/wav.scp"), read_source(tmp_path / "out", tmp_path).utterances


@pytest.mark.parametrize(
    ("name", "subtype", "channels", "peak"),
    [
        ("a.mp3", None, 1, 0.5),
        ("a.flac", None, 1, 0.5),
        ("a.ogg", None, 2, 0.5),
        ("a.wav", "FLOAT", 1, 3.0),
        ("a.wav", "PCM_24", 1, 0.5),
        ("a.wav", "ULAW", 1, 0.5),
        ("a.wav", "PCM_16", 2, 0.5),
    ],
)
def test_any_audio_becomes_what_kaldi_reads(tmp_path, name, subtype, channels, peak):
    soundfile.write(tmp_path / name, np.tile(2 * peak * TONE[:, None], channels), RATE, subtype)
    table, (utterance,) = exported(tmp_path / name, tmp_path)
    with wave.open(table["a"]) as file:
        assert file.getparams()[:4] == (1, 2, RATE, RATE)
    np.testing.assert_allclose(utterance.read(RATE), 2 * min(peak, 1) * TONE, atol=0.1)


def test_a_recording_is_copied_once_and_only_if_kaldi_needs_it(tmp_path):
    for name in ("a.flac", "b.wav", "c.wav", "d:12"):
        soundfile.write(tmp_path / name, TONE, RATE, format="FLAC" if "flac" in name else "WAV")
    whole = (tmp_path / "c.wav").read_bytes()
    (tmp_path / "c.wav").write_bytes(whole[:40] + b"\xff\xff\xff\x7f" + whole[44:])  # its length
    rows = "a.flac,0,0.5\na.flac,0.5,1\nb.wav,0,1\nc.wav,0,1\nd:12,0,1"
    (tmp_path / "list.csv").write_text(f"path,start,end\n{rows}")
    table, utterances = exported(tmp_path / "list.csv", tmp_path)
    assert table.pop("b") == str(tmp_path / "b.wav")
    assert sorted(table.values()) == sorted(map(str, (tmp_path / "out/audio").iterdir()))
    assert len(table) == 3
    np.testing.assert_allclose(utterances[1].read(RATE), TONE[RATE // 2 :], atol=1e-4)


def test_names_that_are_not_utf8_are_imported_or_reported(tmp_path):
    folder = tmp_path / os.fsdecode(b"donn\xe9es")
    folder.mkdir()
    write_audio(tmp_path / "a.wav").rename(folder / os.fsdecode(b"caf\xe9.wav"))
    (folder / os.fsdecode(b"vid\xe9.wav")).touch()
    report = espnet_ext("check-data", folder, "--json")
    assert "vid%E9.wav is not readable" in report.stdout and "Traceback" not in report.stderr
    for command in (["import-data"], ["step", "import-source"]):
        output = tmp_path / command[0]
        succeeded(espnet_ext(*command, folder, output))
        found = {each.id: each for each in read_source(output, tmp_path).utterances}
        assert len(found["caf%E9"].read(RATE))
        assert "UTF-8" in failed(espnet_ext(*command, folder, folder / "out"))
