import numpy as np
import pytest

from espnet_ext.data.time_marks import Span
from espnet_ext.scoring.confidence import Calibration, CuedWord, right_words


def word(confidence, label="ab", **cues):
    return CuedWord(Span(label, 0, 1, confidence), cues)


def test_it_recovers_the_true_probabilities_from_an_overconfident_model():
    random = np.random.default_rng(0)
    hints = random.normal(size=(2, 800, 5))
    truth = 1 / (1 + np.exp(-0.5 - 2 * hints))
    dev, test = (
        [[word(random.uniform(0.9, 1), hint=x, constant=1) for x in row] for row in own]
        for own in hints
    )
    calibration = Calibration.fit(dev, (random.random(truth[0].shape) < truth[0]).ravel())
    found = [[span.confidence for span in calibration(words)] for words in test]
    assert np.abs(found - truth[1]).mean() < 0.02


def test_it_learns_which_words_tend_to_be_wrong_but_not_from_single_hearings():
    random = np.random.default_rng(0)
    labels = ["good", "bad"] * 200 + [f"w{number}" for number in range(100, 500)]
    are_right = random.random(800) < [0.9, 0.2] * 200 + [0.5] * 400
    calibration = Calibration.fit([[word(0.9, label)] for label in labels], are_right.tolist())
    found = [calibration([word(0.9, x)])[0].confidence for x in ("Good,", "bad", "w100", "w999")]
    assert found[0] > 0.8 and found[1] < 0.3
    assert abs(found[2] - found[3]) < 0.25


def test_a_tiny_dev_set_without_errors_keeps_the_models_own_order():
    words = [word(0.99), word(0.6), word(0.95)]
    calibration = Calibration.fit([words], [1, 1, 1])
    sure, doubtful, _ = (span.confidence for span in calibration(words))
    assert 0.5 < doubtful < sure < 0.99
    assert calibration([]) == []


@pytest.mark.parametrize(
    ("reference", "hypothesis", "expected"),
    [
        ("a b c d", "a x c", [1, 0, 1]),
        ("a b", "a a2 b", [1, 0, 1]),
        ("", "a", [0]),
        ("a", "", []),
        ("well known fact", "Well-known — fiction.", [1, 1, 0]),
        ("今天天气真的很好", "今天天气真的不好", [7 / 8]),
    ],
)
def test_right_words(reference, hypothesis, expected):
    def clean(text):
        return text.lower().replace("-", " ").strip("—.")

    assert right_words([reference.split()], [hypothesis.split()], clean) == expected
