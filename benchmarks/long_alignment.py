"""Word times in one long recording whose text does not quite fit, against those in separate files.

python -m benchmarks.long_alignment MODEL WORK/data/CORPUS/PART... [--minutes 60] [--run 10]

The utterances are joined with pauses of hiss. Of every ten runs of them, one loses its text, and
another its audio.
"""

import itertools
import tempfile
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
import soundfile

from benchmarks.measure import measure
from espnet_ext import Recognizer
from espnet_ext.data.manifests import read_manifests
from espnet_ext.data.time_marks import Span

_HISS, _PAUSE_SECONDS, _NEAR_SECONDS = 1e-3, (0.2, 1.5), 0.1


def write_recording(
    file: Path, model: Recognizer, parts: Sequence[Path], minutes: float, run: int
) -> tuple[str, list[Span | None]]:
    """Its text, and each word's times from its own file, or None if it is not spoken."""
    rate, random = model.sample_rate, np.random.default_rng(0)
    utterances = (x for part in parts for x in read_manifests(part / "cuts.jsonl.gz").utterances)
    fates = (fate for _ in itertools.count() for fate in random.permutation(10).repeat(run))
    expected: list[Span | None] = []
    lines = []
    with soundfile.SoundFile(file, "w", rate, 1) as sound:
        for utterance, fate in zip(utterances, fates):
            samples, is_spoken, is_written = utterance.read(rate), fate != 0, fate != 1
            if is_written:
                words = model.align(samples, utterance.text or "").words
                lines.append(" ".join(word.label for word in words))
                expected += (x.moved(sound.frames / rate) if is_spoken else None for x in words)
            if is_spoken:
                sound.write(samples)
                sound.write(random.normal(0, _HISS, round(random.uniform(*_PAUSE_SECONDS) * rate)))
            if sound.frames >= 60 * minutes * rate:
                break
    return "\n".join(lines), expected


def summary(expected: Sequence[Span | None], found: Sequence[Span], text: str) -> str:
    spoken = [word for word in expected if word]
    starts, near = np.array([word.start for word in found]), 0
    for word in spoken:
        around = np.searchsorted(starts, word.start + np.array([-1, 1.001]) * _NEAR_SECONDS)
        near += any(
            other.label == word.label and abs(other.end - word.end) <= 1.001 * _NEAR_SECONDS
            for other in found[slice(*around)]
        )
    return (
        f"{100 * near / len(spoken):.1f}% of {len(spoken)} spoken words have both ends within "
        f"100 ms; {len(found)} of the text's {len(text.split())} words have times"
    )


@click.command()
@click.argument("model", type=click.Path(exists=True, path_type=Path))
@click.argument("parts", type=click.Path(exists=True, path_type=Path), nargs=-1, required=True)
@click.option("--minutes", default=60.0)
@click.option("--run", default=10, help="So many utterances in a row lose their text or audio.")
def main(model: Path, parts: Sequence[Path], minutes: float, run: int) -> None:
    """Align the prepared PARTS with MODEL, as one recording."""
    recognizer = Recognizer(model)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "long.wav")
        text, expected = write_recording(file, recognizer, parts, minutes, run)
        seconds, megabytes, found = measure(lambda: recognizer.align(file, text))
    click.echo(f"{found.seconds / 60:.0f} minutes took {seconds:.0f} s and {megabytes:.0f} MB more")
    click.echo(summary(expected, found.words, text))


if __name__ == "__main__":
    main()
