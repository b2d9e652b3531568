import kaldiio
import numpy as np
import pytest
import soundfile
import soxr
from lhotse import CutSet, Recording, RecordingSet, SupervisionSegment, SupervisionSet

from espnet_ext.data.archives import write_archive
from espnet_ext.data.audio import read_audio
from espnet_ext.data.export import export_source
from espnet_ext.data.sources import read_source
from espnet_ext.errors import InputError
from tests.speech import RATE, write_audio


def read(source, tmp_path, allow_commands=False):
    utterances = read_source(source, tmp_path / "pipes", allow_commands).usable().utterances
    return {each.id: (each.text, each.read(RATE)) for each in utterances}


@pytest.mark.parametrize(
    ("name", "rate", "channels"),
    [("a.flac", 44100, 2), ("a.mp3", 22050, 1), ("a.ogg", 48000, 2), ("a.sph", 16000, 1)],
)
def test_any_format_rate_and_channel_count(tmp_path, name, rate, channels):
    clean = read_audio(write_audio(tmp_path / "clean.wav"), RATE)
    samples = np.tile(soxr.resample(clean, RATE, rate)[:, None], channels)
    soundfile.write(tmp_path / name, samples, rate, format="NIST" if "sph" in name else None)
    assert np.corrcoef(read_audio(tmp_path / name, RATE)[:3000], clean[:3000])[0, 1] > 0.98


def test_peaks_over_one_and_a_header_without_a_length(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.full(500, 1.5), RATE, "FLOAT")
    data = bytearray((tmp_path / "a.wav").read_bytes())
    size_at = data.index(b"data") + 4
    data[size_at : size_at + 4] = b"\xff\xff\xff\x7f"
    (tmp_path / "a.wav").write_bytes(data)
    assert read_audio(tmp_path / "a.wav", RATE).tolist() == [1.5] * 500


def test_a_piped_recording_runs_once_for_all_its_segments(tmp_path):
    audio = read_audio(write_audio(tmp_path / "my audio.wav", ["bak", "dio"]), RATE)
    (tmp_path / "wav.scp").write_text(
        f"r echo x >>{tmp_path}/runs; cat '{tmp_path}/my audio.wav' |"
    )
    end = len(audio) / RATE + 0.1
    (tmp_path / "segments").write_text(f"c r 0.5 {end}\r\nb r 0.5 -1\r\na\tr\t0\t0.25\r\n")
    (tmp_path / "text").write_text("\ufeffb dio\na\n")
    found = read(tmp_path, tmp_path, allow_commands=True)
    assert [found[key][0] for key in "abc"] == ["", "dio", None]
    for key, wanted in {"a": audio[:2000], "b": audio[4000:], "c": audio[4000:]}.items():
        np.testing.assert_array_equal(found[key][1], wanted)
    assert (tmp_path / "runs").read_text() == "x\n"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("wav.scp", "r echo no such codec >&2; false |", "failed: no such codec"),
        ("segments", "a r 0.3 0.1", "segment a ends at 0.1"),
        ("segments", "a q 0 1", "which wav.scp lacks"),
        ("segments", "a r 0,1 0,3", "recording start end"),
        ("text", "q hello", "ids without audio: q"),
    ],
)
def test_a_faulty_kaldi_directory(tmp_path, name, text, message):
    write_audio(tmp_path / "r.wav")
    (tmp_path / "wav.scp").write_text("r r.wav")
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read(tmp_path, tmp_path, allow_commands=True)


@pytest.mark.parametrize("kind", ["supervisions", "cuts"])
def test_lhotse_manifests(tmp_path, kind):
    recording = Recording.from_file(write_audio(tmp_path / "r.wav"))
    recordings = RecordingSet.from_recordings([recording])
    labels = SupervisionSet.from_segments([SupervisionSegment("u", "r", 0.25, 0.125, text="ab")])
    (tmp_path / "m").mkdir()
    if kind == "cuts":
        cuts = CutSet.from_manifests(recordings, labels)
        CutSet.from_cuts([cuts[0].truncate(offset=0.125)]).to_file(
            tmp_path / "m/x_cuts_dev.jsonl.gz"
        )
    else:
        recordings.to_file(tmp_path / "m/x_recordings_all.jsonl.gz")
        labels.to_file(tmp_path / "m/x_supervisions_all.jsonl.gz")
    text, samples = read(tmp_path / "m", tmp_path)["u"]
    assert text == "ab"
    np.testing.assert_array_equal(samples, read_audio(tmp_path / "r.wav", RATE)[2000:3000])


def test_a_manifest_cannot_run_commands(tmp_path):
    recording = Recording.from_file(write_audio(tmp_path / "r.wav"))
    recording.sources[0].type = "command"
    recording.sources[0].source = f"touch {tmp_path}/ran; cat {tmp_path}/r.wav"
    CutSet.from_cuts([recording.to_cut()]).to_file(tmp_path / "cuts.jsonl")
    with pytest.raises(InputError, match=r"Only wav\.scp may run commands"):
        read(tmp_path / "cuts.jsonl", tmp_path)
    assert not (tmp_path / "ran").exists()


def test_loose_files(tmp_path):
    write_audio(tmp_path / "in/deep/My take.1.WAV", format="WAV")
    (tmp_path / "in/deep/My take.1.txt").write_text("ab")
    (tmp_path / "in/._junk.wav").write_text("left by macOS")
    assert [(k, v[0]) for k, v in read(tmp_path / "in", tmp_path).items()] == [("My_take.1", "ab")]
    write_audio(tmp_path / "in/My take.1.flac")
    assert {key: text for key, (text, _) in read(tmp_path / "in", tmp_path).items()} == {
        "My_take.1": None,
        "deep_My_take.1": "ab",
    }


def test_sub_folders_name_parts_and_speakers(tmp_path):
    for name in ("Valid/Ann Lee/a.wav", "test/b.wav", "bo/day1/c.wav"):
        write_audio(tmp_path / name)
    found = {x.id: (x.part, x.speaker) for x in read_source(tmp_path, tmp_path).utterances}
    assert found == {"a": ("dev", "Ann_Lee"), "b": ("test", None), "c": ("train", "bo")}


def test_one_channel_of_a_manifest_stays_that_channel(tmp_path):
    soundfile.write(tmp_path / "r.wav", np.tile([0.25, -0.5], (800, 1)), RATE)
    label = SupervisionSegment("u", "r", 0, 0.1, channel=1, text="ab")
    RecordingSet.from_recordings([Recording.from_file(tmp_path / "r.wav")]).to_file(
        tmp_path / "recordings.jsonl"
    )
    SupervisionSet.from_segments([label]).to_file(tmp_path / "supervisions.jsonl")
    export_source(read_source(tmp_path, tmp_path), tmp_path / "out", False)
    for source in (tmp_path, tmp_path / "out"):
        assert read(source, tmp_path)["u"][1].tolist() == [-0.5] * 800


def test_audio_past_the_limit_is_refused_from_its_header(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(5 * 3600), 1)
    with pytest.raises(InputError, match="over 4 hours"):
        read_audio(tmp_path / "a.wav", RATE)


def test_kaldiio_reads_our_archives(tmp_path):
    arrays = {"é": np.arange(6.0).reshape(2, 3), "v": np.ones(4)}
    write_archive(tmp_path / "a b" / "feats.scp", arrays.items())
    for key, array in kaldiio.load_scp(str(tmp_path / "a b" / "feats.scp")).items():
        np.testing.assert_array_equal(array, arrays.pop(key))
    assert not arrays
