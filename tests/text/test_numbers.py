import signal

import pytest
from transformers.models.whisper.tokenization_whisper import LANGUAGES

from espnet_ext.text.numbers import readings


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("1990", "en", "one thousand, nine hundred and ninety|one nine nine zero|nineteen ninety"),
        ("the 2nd of 1,000", "en", "the second of one thousand|the second of one zero zero zero"),
        ("no digits", "en", "no digits"),
        ("2nd", "fr", "2nd"),
        ("12", "vi", "mười hai|một hai"),
        ("2020", "ja", "二千二十|二 零 二 零"),
        ("12", "kk", "он екі|бір екі"),
        ("1111111", "am", "1111111|" + " ".join(["አንድ"] * 7)),
        ("he 2", "haw", "he 2"),
    ],
)
def test_readings(text, language, expected):
    assert [" ".join(each.split()) for each in readings(text, language)] == expected.split("|")


def test_every_language_of_whisper_returns_promptly():
    numbers = [*range(25), 1111, 2024, "0" * 20, "١٢", "9" * 5000]
    numbers += [
        digits[:n] for digits in ("1" + "0" * 17, "268948536189730645") for n in range(1, 18)
    ]
    previous = signal.signal(signal.SIGVTALRM, lambda *_: pytest.fail("num2words hangs"))
    try:
        for language in LANGUAGES:
            signal.setitimer(signal.ITIMER_VIRTUAL, 5)
            for number in numbers:
                found = readings(f"<{number}>", language)
                assert found and all(each[1:-1].strip() for each in found)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
