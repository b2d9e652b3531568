"""Long recordings with a plain transcript as training data."""

import numpy as np
import pytest
import soundfile

from espnet_ext.alignment.cutting import with_long_transcribed_cut
from espnet_ext.data import long_recordings, segmenter
from espnet_ext.data.parts import read_utterances
from espnet_ext.data.utterance import Source, Utterance
from espnet_ext.text.cleaner import Cleaner
from tests import toy_work
from tests.commands import espnet_ext, succeeded
from tests.speech import RATE, WORDS, say


@pytest.fixture(autouse=True)
def chords_count_as_speech(monkeypatch):
    def loud(samples, rate):
        hop = round(0.032 * rate)
        return 1.0 * (samples[: len(samples) // hop * hop].reshape(-1, hop).std(1) > 0.03)

    monkeypatch.setattr(segmenter, "speech_probabilities", loud)


def write_story(file, seed=0):
    """Each word with its times. The sixth sentence is not written, and the twentieth not spoken."""
    random, pieces, lines, timed = np.random.default_rng(seed), [], [], []
    for number in range(50):
        words = random.choice(WORDS, random.integers(3, 10)).tolist()
        if number != 5:
            lines.append(" ".join(words).capitalize() + ".")
        if number != 19:
            samples, times = say(words, random)
            timed += zip(words, np.mean(times, 1) + sum(map(len, pieces)) / RATE)
            pieces += [samples, random.normal(0, 0.003, RATE)]
    soundfile.write(file, np.concatenate(pieces), RATE)
    file.with_suffix(".txt").write_text("\n".join(lines))
    return timed


def test_a_recipe_cuts_a_long_recording_into_what_was_said(tmp_path):
    (tmp_path / "in").mkdir()
    timed = write_story(tmp_path / "in/story.wav")
    assert "will align the transcripts of story" in succeeded(
        espnet_ext("check-data", tmp_path / "in")
    )
    toy_work.step("import-source", tmp_path / "in", tmp_path / "manifests")
    toy_work.step("split", tmp_path / "manifests", tmp_path / "split", "--cut-long", "--normalize")
    pieces = [x for part in ("train", "dev") for x in read_utterances(tmp_path / "split" / part)]
    for piece in pieces:
        assert piece.text.split() == [word for word, at in timed if piece.start < at < piece.end]
    assert sum(len(piece.text.split()) for piece in pieces) > 0.75 * len(timed)
    assert any(piece.written.endswith(".") for piece in pieces)


def test_the_wrong_text_gives_no_training_data(tmp_path):
    write_story(tmp_path / "a.wav"), write_story(tmp_path / "b.wav", seed=1)
    whole = Utterance("a", str(tmp_path / "a.wav"), text=(tmp_path / "b.txt").read_text())
    source = Source([whole])
    cut = with_long_transcribed_cut(source, long_recordings.long_transcribed(source), Cleaner(), 30)
    assert not cut.utterances and len(cut.faults) == 1
