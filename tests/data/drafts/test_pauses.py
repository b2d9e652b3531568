import numpy as np
import pytest

from espnet_ext.data.drafts.pauses import Pauses
from espnet_ext.data.time_marks import Span
from tests.speech import RATE


def pauses_around(*sounds, noise=0.003):
    """Of six seconds of noise, with a tone in each (start, end)."""
    time = np.arange(6 * RATE) / RATE
    is_on = sum((start <= time) & (time < end) for start, end in sounds)
    hiss = noise * np.random.default_rng(0).standard_normal(len(time))
    return Pauses(0.3 * is_on * np.sin(2000 * time) + hiss, RATE)


@pytest.mark.parametrize("noise", [0, 0.02])
@pytest.mark.parametrize(
    ("sounds", "expected"),
    [
        ([(1, 1.4), (3.4, 3.5)], (1, 1.4)),
        ([(1, 1.1), (3.1, 3.5)], (3.1, 3.5)),
        ([(1, 1.4)], (1, 1.4)),
        ([(1, 2), (2.4, 3.5)], (1, 3.5)),  # a slow word with a hesitation
    ],
)
def test_a_word_keeps_its_side_of_a_long_pause(sounds, expected, noise):
    (word,) = pauses_around(*sounds, noise=noise).trim_words([Span("word", 1, 3.5, 0.7)])
    assert word[1:3] == pytest.approx(expected, abs=0.07) and word[::3] == ("word", 0.7)


def test_a_word_invented_in_a_pause_does_not_fill_it():
    (word,) = pauses_around((0, 1)).trim_words([Span("word", 2, 5, 1)])
    assert word.start == 2 and word.end < 2.5


def test_a_sentence_without_spaces_is_divided_at_the_pause():
    words = pauses_around((0, 1), (3, 5)).trim_words([Span("一二三四五六七八九", 0, 5, 1)])
    assert [word.label for word in words] == ["一二三", "四五六七八九"]
    np.testing.assert_allclose([word[1:3] for word in words], [(0, 1), (3, 5)], atol=0.07)
