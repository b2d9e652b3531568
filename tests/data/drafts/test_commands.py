"""A file for each recording from `transcribe` and `align`, with a stand-in for the model."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from praatio import textgrid
from pympi import Eaf

from espnet_ext import recognizer
from espnet_ext.alignment.results import Reading, ReadWord
from espnet_ext.cli import align, transcribe
from espnet_ext.data import segmenter
from espnet_ext.data.sources import read_source
from espnet_ext.data.time_marks import Span
from espnet_ext.scoring.confidence import CuedWord
from tests.speech import RATE

WORDS = [Span("ab", 0.25, 0.5, 1)]


@pytest.fixture(autouse=True)
def model(monkeypatch, tmp_path):
    """It hears WORDS in anything. The current folder has ten seconds in each of a.wav and b.wav."""
    model = SimpleNamespace(
        sample_rate=RATE,
        words=lambda audio: [["ab"] for _ in audio],
        cued_words=lambda audio: [[CuedWord(WORDS[0], {})] for _ in audio],
    )

    def read_each(recordings, costs):
        for blocks, text in recordings:
            seconds = sum(map(len, blocks)) / RATE
            yield Reading([ReadWord(text, "correct", text, WORDS[0], WORDS)], seconds)

    aligner = SimpleNamespace(passage=str, read_each=read_each)
    monkeypatch.setattr(recognizer.Recognizer, "aligner", aligner)
    monkeypatch.setattr(recognizer, "read_manifest", lambda _: {"method": "lfmmi"})
    monkeypatch.setattr("espnet_ext.lfmmi.transcriber.LfmmiTranscriber", lambda *_: model)
    monkeypatch.setattr(segmenter, "speech_probabilities", lambda *_: np.ones(1))
    monkeypatch.chdir(tmp_path)
    for level, name in enumerate("ab", 1):
        soundfile.write(f"{name}.wav", np.full(10 * RATE, level / 10), RATE)
    return model


def run(module, *words):
    return CliRunner().invoke(module.command, ["model", *words])


def kaldi_dir(*segments, name="data", entries="a a.wav\nb b.wav\n"):
    (folder := Path(name)).mkdir()
    (folder / "wav.scp").write_text(entries)
    (folder / "segments").write_text("\n".join(segments))
    (folder / "text").write_text("".join(f"{line.split()[0]} ab\n" for line in segments))
    return name


def word_starts(file):
    return [x.start for x in textgrid.openTextgrid(file, False).getTier("words").entries]


@pytest.mark.parametrize(
    "command", [(transcribe, "--format=textgrid", "--output-dir=out"), (align, "--textgrid=out")]
)
def test_segments_in_any_order_share_their_recordings_timeline(command):
    module, *options = command
    data = kaldi_dir("u1 a 6 8", "u2 b 3 4", "u3 a 1 7", "u4 a 20 21")
    result = run(module, data, *options)
    assert str(result.exception) == "1 of 4 inputs failed"
    assert "a is incomplete: it lacks u4" in result.stderr
    found = {file.name: word_starts(file) for file in Path("out").iterdir()}
    assert found == {"a.TextGrid": [1.25, 6.25], "b.TextGrid": [3.25]}
    assert textgrid.openTextgrid("out/b.TextGrid", False).maxTimestamp == 10


def test_subtitles_are_printed_for_one_recording_only():
    Path("a.csv").write_text("path,start,end\na.wav,5,6\na.wav,2,3\n")
    assert run(transcribe, "a.csv", "--format=srt").stdout.splitlines()[1::4] == [
        "00:00:02,250 --> 00:00:03,250",
        "00:00:05,250 --> 00:00:06,250",
    ]
    assert "need --output-dir" in str(run(transcribe, "a.csv", "b.wav", "--format=vtt").exception)


def test_whole_files_are_named_by_their_ids():
    Path("a.csv").write_text("id,path\nfirst,a.wav\nagain,a.wav\n")
    run(transcribe, "a.csv", "b.wav", "--format=srt", "--output-dir=out")
    assert {file.stem for file in Path("out").iterdir()} == {"first", "again", "b"}


@pytest.mark.parametrize("suffix", ["eaf", "TextGrid"])
def test_a_file_beside_the_audio_is_kept(monkeypatch, suffix):
    (own := Path(f"a.{suffix}").absolute()).write_text("by hand")
    assert "--overwrite" in str(run(transcribe, "a.wav", "--format", suffix).exception)
    Path("drafts").mkdir()
    monkeypatch.chdir("drafts")
    assert run(transcribe, "../a.wav", "--format", suffix).exit_code == 0
    assert Path(own.name).exists() and own.read_text() == "by hand"


def test_two_recordings_of_one_name_are_refused():
    one, other = kaldi_dir("u1 a 1 2"), kaldi_dir("u2 a 3 4", name="other", entries="a b.wav")
    assert "both the recording a" in str(run(transcribe, one, other, "--format=eaf").exception)


def test_piped_audio_outlives_the_command():
    entries = "a cat a.wav |\nb b.wav\n"
    one = kaldi_dir("u1 a 1 2", "u2 b 1 2", entries=entries)
    other = kaldi_dir("u3 a 3 4", name="other", entries=entries)
    assert run(transcribe, one, other, "--format=eaf").exit_code == 0
    links = [Eaf(f"{name}.eaf").media_descriptors[0]["RELATIVE_MEDIA_URL"] for name in "ab"]
    assert links == ["./a.decoded.wav", "./b.wav"] and soundfile.info(links[0]).duration == 10
    assert len(Eaf("a.eaf").get_annotation_data_for_tier("words")) == 2


def test_a_recording_is_written_before_later_ones_are_heard(model, monkeypatch):
    monkeypatch.setattr(recognizer, "_BATCH_SECONDS", 1)
    recognize, written = model.cued_words, []

    def cued_words(audio):
        written.append(Path("a.eaf").exists())
        return recognize(audio)

    model.cued_words = cued_words
    run(transcribe, kaldi_dir("u1 a 0 1", "u2 b 0 1", "u3 b 1 2", "u4 a 1 2"), "--format=eaf")
    assert written[:4] == [False, False, False, True]


def test_a_file_that_turns_out_damaged_gives_no_partial_transcript():
    soundfile.write("a.wav", np.repeat([0.1, 0.1, np.nan], 100 * RATE), RATE, "FLOAT")
    result = run(transcribe, "a.wav", "b.wav")
    assert result.stdout == "b ab\n" and "a.wav has NaN" in result.stderr


def test_no_word_spans_a_pause(model):
    soundfile.write("a.wav", np.repeat([0.1, 0, 0, 0], RATE), RATE)
    words = [Span("ab", 0.5, 4, 1)]
    model.cued_words = lambda audio: [[CuedWord(words[0], {})] for _ in audio]
    assert run(transcribe, "a.wav", "--format=ctm").stdout == "a 1 0.50 0.56 ab 1.00\n"


@pytest.mark.parametrize("form", ["eaf", "textgrid"])
def test_drafts_beside_their_recordings_are_read_only_on_request(tmp_path, form):
    before = run(transcribe, ".").stdout
    assert run(transcribe, ".", f"--format={form}").exit_code == 0
    assert run(transcribe, ".").stdout == before == "a ab\nb ab\n"
    assert run(transcribe, ".", "--tiers=utterances").stdout != before
    corrected = read_source(tmp_path, tmp_path, tiers="utterances").usable().utterances
    assert [(x.recording, x.start, x.end, x.text) for x in corrected] == [
        (name, 0.25, 0.5, "ab") for name in "ab"
    ]
