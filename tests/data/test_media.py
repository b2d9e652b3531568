"""Audio and video that libsndfile refuses, or reads only in part."""

import io
import subprocess
import sys
from fractions import Fraction
from types import SimpleNamespace

import av
import numpy as np
import pytest
import soundfile

from espnet_ext.data.audio import read_audio
from espnet_ext.data.checks import checked
from espnet_ext.data.export import export_source
from espnet_ext.data.manifests import cut_audio, cut_of
from espnet_ext.data.sources import read_source
from espnet_ext.data.utterance import Source, Utterance
from espnet_ext.errors import InputError
from espnet_ext.recognizer import Recognizer

RATE = 16000


def sweep(seconds, rate=RATE):
    """No two stretches of it are alike, so a wrong position shows."""
    time = np.arange(int(seconds * rate)) / rate
    return (0.3 * np.sin(2 * np.pi * (200 + 600 * time / seconds) * time)).astype(np.float32)


def encode(path, codec, samples, rate=RATE, video=False, delay=0, options=None):
    with av.open(str(path), "w", options=options) as media:
        pictures = media.add_stream("mpeg4", 5, width=16, height=16) if video else None
        sound = media.add_stream(codec, rate, layout="mono") if codec else None
        if pictures:
            media.mux(pictures.encode(av.VideoFrame(16, 16, "yuv420p")) + pictures.encode())
        if sound:
            frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            frame.sample_rate, frame.time_base, frame.pts = rate, Fraction(1, rate), delay * rate
            media.mux(sound.encode(frame) + sound.encode())
    return path


def likeness(found, wanted):
    size = min(len(found), len(wanted))
    return np.corrcoef(found[:size], wanted[:size])[0, 1]


def faults_of(path, **times):
    found, _ = checked(Source([Utterance("u", str(path), text="x", **times)]))
    return [fault.message for fault in found.faults]


@pytest.mark.parametrize(
    ("name", "codec", "rate", "video"),
    [
        ("a.m4a", "aac", 44100, False),
        ("a.webm", "libopus", 48000, False),
        ("a.MOV", "aac", 16000, True),
        ("a.mkv", "flac", 16000, True),
    ],
)
def test_a_segment_is_the_same_directly_through_lhotse_and_exported(
    tmp_path, name, codec, rate, video
):
    (tmp_path / "in").mkdir()
    encode(tmp_path / "in" / name, codec, sweep(3, rate), rate, video)
    (tmp_path / "in/a.srt").write_text("1\n00:00:01,500 --> 00:00:02,500\nhello\n")
    source = read_source(tmp_path / "in", tmp_path)
    (utterance,) = source.utterances
    export_source(source, tmp_path / "out", False)
    (exported,) = read_source(tmp_path / "out", tmp_path).utterances
    for samples in (utterance.read(RATE), cut_audio(cut_of(utterance), RATE), exported.read(RATE)):
        assert len(samples) == RATE and likeness(samples, sweep(3)[24000:]) > 0.95
    faster = cut_audio(cut_of(utterance).perturb_speed(1.1), RATE)
    assert len(faster) == pytest.approx(RATE / 1.1, abs=2)


def test_sound_that_starts_after_the_picture_keeps_the_times_of_the_video(tmp_path):
    path = encode(tmp_path / "a.mkv", "flac", sweep(2), video=True, delay=1)
    assert likeness(read_audio(path, RATE, 1.0), sweep(2)) > 0.99


def test_a_video_without_sound(tmp_path):
    with pytest.raises(InputError, match="no sound track"):
        read_audio(encode(tmp_path / "a.mp4", None, None, video=True), RATE)


def test_a_file_that_changes_is_decoded_again(tmp_path):
    for seconds in (1, 2):
        path = encode(tmp_path / "a.mka", "flac", sweep(seconds))
        assert len(read_audio(path, RATE)) == seconds * RATE


@pytest.mark.parametrize(
    ("name", "playlist"),
    [
        ("list.mp4", "ffconcat version 1.0\nfile a.aac\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\na.aac\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_opens_no_other_file(tmp_path, name, playlist):
    assert len(read_audio(encode(tmp_path / "a.aac", "aac", sweep(1)), RATE)) >= RATE
    (tmp_path / name).write_text(playlist)
    with av.open(str(tmp_path / name)) as media:  # unguarded, FFmpeg follows it
        assert next(media.decode(audio=0))
    with pytest.raises(InputError, match="not readable audio"):
        read_audio(tmp_path / name, RATE)


def test_a_variable_rate_mp3_without_a_xing_frame(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.2, RATE)
    samples = np.concatenate([noise, np.zeros(8 * RATE), sweep(1)])
    soundfile.write(tmp_path / "a.mp3", samples, RATE, bitrate_mode="VARIABLE", compression_level=0)
    with av.open(str(tmp_path / "a.mp3")) as media:
        frames = b"".join(map(bytes, media.demux()))
    (tmp_path / "a.mp3").write_bytes(frames)
    assert len(read_audio(tmp_path / "a.mp3", RATE)) / RATE == pytest.approx(10, abs=0.2)


@pytest.mark.parametrize("second_rate", [RATE, 44100])
def test_two_joined_mp3_files(tmp_path, second_rate):
    first = encode(tmp_path / "a.mp3", "libmp3lame", sweep(2))
    second = encode(tmp_path / "b.mp3", "libmp3lame", sweep(3, second_rate), second_rate)
    first.write_bytes(first.read_bytes() + second.read_bytes())
    assert len(read_audio(first, RATE)) / RATE == pytest.approx(5, abs=0.3)


def test_two_joined_ogg_files(tmp_path):
    first, second = (encode(tmp_path / f"{n}.opus", "libopus", sweep(n)) for n in (2, 3))
    first.write_bytes(first.read_bytes() + second.read_bytes())
    assert len(read_audio(first, RATE)) / RATE == pytest.approx(5, abs=0.1)


@pytest.mark.parametrize("name", ["a.wav", "a.aiff", "a.nist", "a.m4a", "a.mka"])
def test_a_file_that_is_cut_off_is_reported(tmp_path, name):
    path = tmp_path / name
    if name.startswith("a.m"):
        encode(
            path, "aac", sweep(6), options={"movflags": "faststart"} if name == "a.m4a" else None
        )
    else:
        soundfile.write(path, sweep(6), RATE)
    assert not faults_of(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 3])
    (fault,) = faults_of(path)
    assert "is cut off after" in fault and " s of 6." in fault
    assert not faults_of(path, end=0.5)


@pytest.mark.parametrize("size", [b"\0\0\0\0", b"\xff\xff\xff\xff"])
def test_a_wav_header_without_the_length(tmp_path, size):
    soundfile.write(path := tmp_path / "a.wav", sweep(2), RATE)
    whole, content = read_audio(path, RATE), path.read_bytes()
    path.write_bytes(content[:40] + size + content[44:])
    np.testing.assert_array_equal(read_audio(path, RATE), whole)
    assert not faults_of(path)


def test_an_inverted_channel_does_not_cancel_the_speech(tmp_path):
    speech = sweep(1)
    soundfile.write(path := tmp_path / "a.wav", np.stack([speech, -speech], 1), RATE, "FLOAT")
    utterance = Utterance("a", str(path))
    export_source(Source([Utterance("a", str(path), text="x")]), tmp_path / "out", False)
    (exported,) = read_source(tmp_path / "out", tmp_path).utterances
    for samples in (utterance.read(RATE), cut_audio(cut_of(utterance), RATE), exported.read(RATE)):
        np.testing.assert_allclose(samples, speech, atol=1e-4)


def test_other_channels_are_averaged(tmp_path):
    channels = np.stack([sweep(1), sweep(1)[::-1], np.zeros(RATE, np.float32)], 1)
    soundfile.write(tmp_path / "a.wav", channels, RATE, "FLOAT")
    np.testing.assert_allclose(read_audio(tmp_path / "a.wav", RATE), channels.mean(1), atol=1e-6)


@pytest.mark.parametrize(("name", "codec"), [("a.wav", "pcm_s16le"), ("a.m4a", "aac")])
def test_a_recognizer_takes_bytes_and_open_files(tmp_path, name, codec):
    recognizer = Recognizer.__new__(Recognizer)
    recognizer._detect_speech = False
    recognizer._transcriber = SimpleNamespace(
        sample_rate=8000, words=lambda batch: [[str(np.abs(each).sum())] for each in batch]
    )
    path = encode(tmp_path / name, codec, sweep(1))
    content = path.read_bytes()
    with open(path, "rb") as file:
        found = recognizer.batch([content, bytearray(content), io.BytesIO(content), file])
    assert found == [recognizer(path)] * 4 and float(found[0].text) > 1000
    with pytest.raises(InputError, match="the given data is not readable audio"):
        recognizer(b"no sound")
    with open(path) as file, pytest.raises(InputError, match="'rb'"):
        recognizer(file)


def test_plain_audio_imports_no_other_reader(tmp_path):
    for name in ("a.wav", "b.flac", "c.mp3"):
        soundfile.write(tmp_path / name, sweep(1), RATE)
    script = (
        "import sys, pathlib, espnet_ext.cli.check_data as command\n"
        "folder = pathlib.Path(sys.argv[1])\n"
        "assert all(len(x.read(8000)) for x in command.read_source(folder, folder).utterances)\n"
        "slow = {'av', 'pympi', 'praatio', 'pylangacq', 'python_calamine', 'webvtt', 'lhotse'}\n"
        "assert not slow & set(sys.modules), slow & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
