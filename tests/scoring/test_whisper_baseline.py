import numpy as np
import pytest

from espnet_ext.errors import InputError
from espnet_ext.text.orthography import Cleaning
from espnet_ext.whisper_baseline import Heard, Whisper, as_transcript
from tests.hub import write_encoder, write_whisper


@pytest.mark.parametrize(
    ("transcript", "language", "prose", "expected"),
    [
        ("IT'S TWENTY ONE", "en", " It’s 21, the 2nd!", "IT'S TWENTY ONE THE SECOND"),
        ("a b", "en", "1,000 cats", "one thousand cats"),
        ("two six four eight", "en", "2648", "two six four eight"),
        ("two six four nine", "en", "2648", "two six four eight"),
        ("in nineteen ninety", "en", "In 1990.", "in nineteen ninety"),
        ("un deux", "fr", "Tapez 2.", "tapez deux"),
        ("room 101", "en", "Room 21.", "room 21"),
        ("a b", "haw", "He 2.", "he 2"),
        ("二十一です", "ja", "21です。", "二十一です"),
        ("ja' k'aak'", "es", "Ja', k’aak'.", "ja' k'aak'"),
    ],
)
def test_prose_takes_the_form_of_the_transcripts(transcript, language, prose, expected):
    cleaner = Cleaning().cleaner_for([transcript])
    assert as_transcript(prose, language, cleaner, transcript) == expected


def test_a_long_recording_is_heard_to_its_end(tmp_path, monkeypatch):
    write_whisper(tmp_path)
    whisper = Whisper(tmp_path, "fr")
    assert whisper([np.zeros(8000, np.float32)])[0][1] == "fr"
    monkeypatch.setattr(
        whisper, "_batch", lambda own, _: [Heard(str(len(x)), "fr", []) for x in own]
    )
    sizes = [70 * 16000, 100, 31 * 16000]
    found = [list(map(int, text.split())) for text, *_ in whisper(list(map(np.zeros, sizes)))]
    assert list(map(sum, found)) == sizes and max(map(max, found)) <= 30 * 16000


def test_a_wrong_language_or_model_is_named(tmp_path):
    write_whisper(tmp_path / "whisper")
    with pytest.raises(InputError, match="--whisper-language"):
        Whisper(tmp_path / "whisper", "frr")
    write_encoder(tmp_path / "other", "hubert")
    with pytest.raises(InputError, match="not Whisper"):
        Whisper(tmp_path / "other", None)
