import pytest

from espnet_ext.text.style import Style
from espnet_ext.whisper_baseline import in_style


@pytest.mark.parametrize(
    ("transcript", "language", "prose", "expected"),
    [
        ("IT'S ONE", "en", " It’s 21, the 2nd!", "IT'S TWENTY ONE THE SECOND"),
        ("a b", "en", "1,000 cats", "one thousand cats"),
        ("un deux", "fr", "Tapez 2.", "tapez deux"),
        ("room 101", "en", "Room 21.", "room 21"),
        ("a b", "haw", "He 2.", "he 2"),
    ],
)
def test_prose_takes_the_form_of_the_transcripts(transcript, language, prose, expected):
    assert in_style(prose, language, Style([transcript])) == expected
