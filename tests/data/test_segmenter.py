import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import soundfile

from benchmarks.recordings import without_speech
from espnet_ext.data.audio import resample
from espnet_ext.data.long_recordings import with_long_unlabelled_cut
from espnet_ext.data.segmenter import is_detectable, stretches_of_speech
from espnet_ext.data.speech_detector import speech_probabilities
from espnet_ext.data.utterance import Source, Utterance
from tests.speech import WORDS, say
from tests.voice import RATE, conversation, hiss


@pytest.fixture
def random():
    return np.random.default_rng(0)


def times_of(samples, rate=RATE, blocks=1, **options):
    found = list(stretches_of_speech(np.array_split(samples, blocks), rate, **options))
    for start, own in found:
        assert np.array_equal(own, samples[start : start + len(own)])
    return [(start / rate, (start + len(own)) / rate) for start, own in found]


def assert_covers_closely(found, spoken):
    assert len(found) == len(spoken)
    margins = (np.array(found) - spoken) * [-1, 1]
    assert margins.min() > 0 and margins.max() < 0.6


def test_the_probabilities_are_those_of_sileros_own_code(tmp_path, random):
    samples = conversation([(1, 2, 1), (0.51, 1, 0.1)], random)[0]
    np.save(tmp_path / "samples.npy", samples)
    program = (  # in a process of its own, as the import leaves torch with one thread
        "import numpy, silero_vad, torch; samples = torch.tensor(numpy.load('samples.npy'));"
        "numpy.save('theirs.npy', silero_vad.load_silero_vad().audio_forward(samples, 16000)[0])"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    theirs = np.load(tmp_path / "theirs.npy")
    assert theirs.min() < 0.05 and theirs.max() > 0.95
    np.testing.assert_allclose(speech_probabilities(samples, RATE), theirs, atol=1e-3)


@pytest.mark.parametrize("rate", [8000, 22050])
def test_each_turn_is_found_once_however_the_audio_arrives(random, rate):
    turns = [(random.uniform(1.6, 3), random.uniform(1, 6), gain) for gain in [1, 0.1] * 12]
    samples, spoken = conversation(turns, random)
    samples = resample(samples, RATE, rate)
    assert len(samples) > 120 * rate
    assert_covers_closely(times_of(samples, rate), spoken)
    assert times_of(samples, rate, blocks=97) == times_of(samples, rate)


def test_a_recording_at_a_very_low_level_loses_nothing(random):
    samples, spoken = conversation([(2, 3, 1), (2, 3, 0.1), (2, 3, 1)], random)
    assert_covers_closely(times_of(samples / 300), spoken)


def test_a_short_pause_divides_only_speakers_of_different_loudness(random):
    alike, unlike = (conversation([(2, 2, 1), (0.6, 2, gain)], random) for gain in (1, 0.1))
    assert_covers_closely(times_of(alike[0]), [(2, 6.6)])
    assert_covers_closely(times_of(unlike[0]), unlike[1])


def test_a_sentence_that_was_cut_out_stays_as_it_is(random):
    samples = conversation([(0.7, 9, 1), (0.6, 9, 1)], random)[0][:-21000]
    assert times_of(samples) == [(0, len(samples) / RATE)]


def test_nothing_is_found_without_speech(random):
    for samples in [*without_speech(RATE, random).values(), np.zeros(0), np.ones(5)]:
        assert times_of(samples.astype(np.float32)) == []
        assert times_of(samples[: 3 * RATE].astype(np.float32)) == []


@pytest.mark.parametrize("hertz", [50, 60, 100, 120])
def test_the_start_of_a_hum_is_no_speech(random, hertz):
    time = np.arange(12 * RATE, dtype=np.float32) / RATE
    hum = sum(0.1 / n * np.sin(2 * np.pi * hertz * n * time + n) for n in range(1, 20))
    assert times_of(hum) == times_of(np.concatenate([hiss(3, random), hum])) == []


def test_a_sound_that_stands_out_counts_only_in_a_short_clip(random):
    whistle = 0.3 * np.sin(np.arange(RATE, dtype=np.float32))
    assert times_of(np.concatenate([hiss(0.5, random), whistle])) == [(0, 1.5)]
    assert times_of(np.concatenate([hiss(20, random), whistle])) == []


def test_without_the_detector_all_is_kept_in_pieces_that_whisper_can_read(random):
    starts, ends = np.transpose(times_of(hiss(200, random), detect=False))
    assert [*starts, 200] == [0, *ends] and max(ends - starts) < 29


def test_a_corpus_that_the_detector_cannot_hear_is_told_from_one_that_it_can(random):
    assert is_detectable([conversation([(3, 1, 1)], random)[0] for _ in range(3)], RATE)
    assert not is_detectable([say(WORDS, random)[0] for _ in range(3)], 8000)


def test_memory_does_not_grow_with_the_recording(random):
    block = conversation([(2, 5, 1)] * 3, random)[0]

    def peak(blocks):
        tracemalloc.start()
        count = sum(1 for _ in stretches_of_speech([block] * blocks, RATE))
        assert count == 3 * blocks
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(25) < 1.2 * peak(5)


def test_long_unlabelled_recordings_become_utterances(tmp_path, random):
    samples, spoken = conversation([(2, 5, 1)] * 7, random)
    soundfile.write(talk := tmp_path / "talk.wav", samples, RATE)
    soundfile.write(empty := tmp_path / "empty.wav", hiss(40, random), RATE)
    kept = [Utterance("a", str(talk), text="a"), Utterance("b", str(talk), 0, 9, part="unlabelled")]
    long = [Utterance(x.stem, str(x), 7.5, part="unlabelled", speaker="Ann") for x in (talk, empty)]
    source = with_long_unlabelled_cut(Source([*kept, *long]), max_seconds=120)
    assert source.utterances[:2] == kept
    pieces = source.utterances[2:]
    assert_covers_closely([(each.start, each.end) for each in pieces], spoken[1:])
    assert len({each.id for each in pieces}) == 6
    assert {(each.speaker, each.recording) for each in pieces} == {("Ann", "talk")}
    assert [fault.message for fault in source.faults] == ["empty: no speech is found in it"]
