"""What noise, pauses and quiet turns cost a model in accuracy, and how good its confidence is.

python -m benchmarks.recordings MODEL WORK/data/CORPUS/test [--noise music=FOLDER]...
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import numpy as np
from scipy.stats import mannwhitneyu

from espnet_ext import Recognizer
from espnet_ext.data.audio import is_audio, read_audio
from espnet_ext.data.manifests import read_manifests
from espnet_ext.data.tables import sample_keys
from espnet_ext.features.noise import with_noise
from espnet_ext.recognizer import Transcript
from espnet_ext.scoring.confidence import right_words
from espnet_ext.scoring.error_rates import count_errors, error_rate
from espnet_ext.text.cleaner import CLEANER_FILE, Cleaner

_HISS = 1e-3  # -60 dBFS
_PAUSE_SECONDS, _QUIETEST_DECIBELS = (0.5, 3.0), 20
_RATIOS_DECIBELS = 20, 10
_CONFIDENCE_BINS = 10
_PARTS = "confidence", "joined", "silence", "noise"


class Trial:
    def __init__(self, model: Path, part: Path, most: int) -> None:
        self._recognizer = Recognizer(model)
        self.rate = self._recognizer.sample_rate
        self._clean = Cleaner.read(model) if (model / CLEANER_FILE).exists() else str
        utterances = {each.id: each for each in read_manifests(part / "cuts.jsonl.gz").utterances}
        chosen = [utterances[key] for key in sample_keys(utterances, most)]
        self.speech = [each.read(self.rate) for each in chosen]
        self._references = [(each.text or "").split() for each in chosen]

    def hear(self, recordings: Sequence[np.ndarray], times: bool = False) -> list[Transcript]:
        return self._recognizer.batch(recordings, times=times)

    def wer(self, found: Sequence[Transcript]) -> float:
        """One transcript is compared with all the references, one after another."""
        references = self._references
        if len(found) == 1:
            references = [[word for own in references for word in own]]
        hypotheses = [self._clean(each.text).split() for each in found]
        return error_rate(count_errors(references, hypotheses)) or 0.0

    def auc_and_calibration_error(self, found: Sequence[Transcript]) -> tuple[float, float]:
        is_right = (
            np.array(right_words(self._references, [x.words for x in found], self._clean)) == 1
        )
        confidences = np.array([span.confidence for each in found for span in each.spans or []])
        right, wrong = confidences[is_right], confidences[~is_right]
        auc = mannwhitneyu(right, wrong).statistic / (len(right) * len(wrong))
        bins = (confidences * _CONFIDENCE_BINS).astype(int).clip(max=_CONFIDENCE_BINS - 1)
        return auc, 100 * np.abs(np.bincount(bins, confidences - is_right)).sum() / len(bins)


def joined(speech: Sequence[np.ndarray], rate: int, rng: np.random.Generator) -> np.ndarray:
    """With pauses of hiss, and every second sentence quieter."""
    pieces = []
    for number, samples in enumerate(speech):
        decibels = rng.uniform(0, _QUIETEST_DECIBELS) if number % 2 else 0
        pieces.append(rng.normal(0, _HISS, round(rng.uniform(*_PAUSE_SECONDS) * rate)))
        pieces.append(samples * 10 ** (-decibels / 20))
    return np.concatenate(pieces, dtype=np.float32)


def without_speech(rate: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    times = np.arange(60 * rate) / rate
    return {
        "silence": 0 * times,
        "hiss": rng.normal(0, _HISS, len(times)),
        "hum": np.sum([0.1 / n * np.sin(2 * np.pi * 50 * n * times) for n in range(1, 12)], 0),
        "white noise": rng.normal(0, 0.1, len(times)),
    }


def noise_from(folder: Path, talkers: int, rate: int, rng: np.random.Generator) -> np.ndarray:
    """Five minutes in which so many of the folder's files sound at once."""
    files, size = sorted(filter(is_audio, folder.rglob("*"))), 300 * rate
    noise = np.zeros(size, np.float32)
    for _ in range(talkers):
        track = np.zeros(0, np.float32)
        while len(track) < size:
            samples = read_audio(files[rng.integers(len(files))], rate)[: 60 * rate]
            track = np.concatenate([track, samples / samples.std()])
        noise += track[:size]
    return noise


def in_noise(
    speech: Sequence[np.ndarray], noise: np.ndarray, decibels: float, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    for samples in speech:
        start = rng.integers(len(noise) - len(samples))
        yield with_noise(samples, noise[start : start + len(samples)], decibels)


@click.command()
@click.argument("model", type=click.Path(exists=True, path_type=Path))
@click.argument("part", type=click.Path(exists=True, path_type=Path))
@click.option("--music", type=click.Path(exists=True, path_type=Path), help="A folder of it.")
@click.option("--babble", type=click.Path(exists=True, path_type=Path), help="A folder of speech.")
@click.option("--most", default=1000, help="Use only so many utterances.")
@click.option("--only", type=click.Choice(_PARTS), multiple=True, default=_PARTS)
def main(
    model: Path, part: Path, music: Path | None, babble: Path | None, most: int, only: Sequence[str]
) -> None:
    """Print the WER of MODEL on the prepared PART under each condition."""
    trial, seeded = Trial(model, part, most), lambda: np.random.default_rng(0)
    found = trial.hear(trial.speech, times="confidence" in only)
    click.echo(f"separate files: WER {(clean := trial.wer(found)):.1f}")
    if "confidence" in only:
        auc, error = trial.auc_and_calibration_error(found)
        click.echo(f"confidence: AUC {auc:.3f}, calibration error {error:.1f} points")
    if "joined" in only:
        wer = trial.wer(trial.hear([joined(trial.speech, trial.rate, seeded())]))
        click.echo(f"joined: WER {wer:.1f} ({wer - clean:+.1f})")
    if "silence" in only:
        sounds = without_speech(trial.rate, seeded())
        counts = (len(each.words) for each in trial.hear(list(sounds.values())))
        click.echo("words in " + ", ".join(f"{name} {n}" for name, n in zip(sounds, counts)))
    if "noise" in only:
        noises = {"white noise": seeded().standard_normal(300 * trial.rate, np.float32)}
        for name, folder, talkers in ("music", music, 1), ("babble", babble, 6):
            if folder:
                noises[name] = noise_from(folder, talkers, trial.rate, seeded())
        for name, noise in noises.items():
            for decibels in _RATIOS_DECIBELS:
                wer = trial.wer(trial.hear(list(in_noise(trial.speech, noise, decibels, seeded()))))
                click.echo(f"{name} at {decibels} dB: WER {wer:.1f} ({wer / clean:.2f} times)")


if __name__ == "__main__":
    main()
