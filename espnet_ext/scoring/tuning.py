"""Choosing search options on the dev set, by the metric that the results report."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal, cast

from espnet_ext.data.tables import read_transcripts, sample_keys
from espnet_ext.files import write_json
from espnet_ext.scoring.confidence import Calibration, CuedWord, right_words
from espnet_ext.scoring.error_rates import Score, error_rate
from espnet_ext.scoring.results_file import SEARCH_FILE
from espnet_ext.text.cleaner import Cleaner
from espnet_ext.text.scripts import is_unspaced_language

Metric = Literal["wer", "cer"]
Rates = dict[Metric, float]
MAX_DEV_UTTERANCES = 500  # their scores stay in memory


def metric_for(split: Path, wanted: str | None, language: str = "") -> Metric:
    """WER, unless the user wants otherwise or the language is written without spaces."""
    if wanted:
        return cast(Metric, wanted)
    has_words = Cleaner.read(split).word_boundaries and not is_unspaced_language(language)
    return "wer" if has_words else "cer"


class DevSample:
    """The dev utterances on which every system of a prepared corpus is tuned and compared."""

    def __init__(self, data: Path, most: int = MAX_DEV_UTTERANCES) -> None:
        transcripts = read_transcripts(data / "dev/text")
        self._training_text = data / "train/text"
        self.keys = sample_keys(transcripts, most)
        self._references = [transcripts[key] for key in self.keys]

    def size(self, metric: Metric) -> int:
        """Its words, or its characters."""
        return sum(len(own if metric == "wer" else " ".join(own)) for own in self._references)

    def oov_rate(self, vocabulary: Container[str]) -> float:
        words = [word for reference in self._references for word in reference]
        return 100 * sum(word not in vocabulary for word in words) / max(len(words), 1)

    def rates(self, hypotheses: list[list[str]]) -> Rates:
        score = Score.of_words(self.keys, self._references, hypotheses)
        return {"wer": error_rate(score.words) or 0.0, "cer": error_rate(score.characters) or 0.0}

    def calibration(
        self, hypotheses: Sequence[Sequence[CuedWord]], as_transcript: Callable[[str], str] = str
    ) -> Calibration | None:
        """None if no word was recognised."""
        labels = [[word.span.label for word in words] for words in hypotheses]
        are_right = right_words(self._references, labels, as_transcript)
        trained_on = (
            word for words in read_transcripts(self._training_text).values() for word in words
        )
        return Calibration.fit(hypotheses, are_right, trained_on) if are_right else None


def write_choice(
    decode: Path,
    options: Mapping[str, Any],
    rates: Rates,
    metric: Metric,
    calibration: Calibration | None = None,
) -> None:
    on_dev = {"dev_wer": rates["wer"], "dev_cer": rates["cer"], "dev_metric": metric}
    fitted = {"dev_calibration": calibration and asdict(calibration)}
    write_json(decode / SEARCH_FILE, {**options, **on_dev, **fitted})
