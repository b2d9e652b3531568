"""How far a model's word boundaries lie from those that TIMIT's transcribers marked.

python -m benchmarks.word_boundaries MODEL FOLDER...
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

import click
import numpy as np

from espnet_ext import Recognizer
from espnet_ext.data.time_marks import Span
from espnet_ext.scoring.error_rates import aligned_chunks

_RATE = 16000


def marked_words(file: Path) -> list[Span]:
    rows = map(str.split, file.read_text().splitlines())
    return [Span(word, int(start) / _RATE, int(end) / _RATE, 1) for start, end, word in rows]


def boundary_errors(marked: Sequence[Span], found: Sequence[Span]) -> np.ndarray:
    """(N, 2) milliseconds by which each start and end is late. NaN for a word without times."""
    labels = ([[word.label.lower() for word in side]] for side in (marked, found))
    errors = np.full((len(marked), 2), np.nan)
    for chunk in next(iter(aligned_chunks(*labels))):
        for offset in range(
            chunk.ref_end_idx - chunk.ref_start_idx if chunk.type == "equal" else 0
        ):
            index, own = chunk.ref_start_idx + offset, found[chunk.hyp_start_idx + offset]
            errors[index] = own.start - marked[index].start, own.end - marked[index].end
    return 1000 * errors


def summary(errors: Iterable[np.ndarray]) -> str:
    every = np.concatenate(list(errors))
    timed = every[~np.isnan(every[:, 0])]
    return (
        f"mean error {np.abs(timed).mean():.1f} ms, median {np.median(np.abs(timed)):.0f}, "
        f"late by {timed.mean():.1f}; {len(timed)} of {len(every)} words have times"
    )


@click.command()
@click.argument("model", type=click.Path(exists=True, path_type=Path))
@click.argument("folders", type=click.Path(exists=True, path_type=Path), nargs=-1, required=True)
def main(model: Path, folders: Sequence[Path]) -> None:
    """FOLDERS hold a .wrd file beside each .wav file."""
    recognizer, errors = Recognizer(model), []
    for file in sorted(file for folder in folders for file in folder.rglob("*.wrd")):
        marked = marked_words(file)
        text = " ".join(word.label for word in marked)
        found = recognizer.align(file.with_suffix(".wav"), text).words
        errors.append(boundary_errors(marked, found))
    click.echo(summary(errors))


if __name__ == "__main__":
    main()
