"""What a run was: its recipe, its date, and each corpus with its amount of speech."""

from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path

from espnet_ext.data.parts import held_out_sets_in
from espnet_ext.files import read_json
from espnet_ext.scoring.formatting import duration
from espnet_ext.scoring.results_file import Row, by_corpus


def run_facts(rows: Sequence[Row], exp: Path, recipe: str) -> Iterator[str]:
    today = date.today().isoformat()
    yield f"Recipe {recipe}, scored on {today}." if recipe else f"Scored on {today}."
    for corpus, own in by_corpus(rows).items():
        data = (exp / own[0]["ref"]).parent.parent
        amounts = [f"{duration(seconds)} {use}" for use, seconds in _amounts(data) if seconds]
        yield f"Corpus {corpus}: {', '.join(amounts)}." if amounts else f"Corpus {corpus}."


def _amounts(data: Path) -> Iterator[tuple[str, float]]:
    transcribed = _seconds(data / "train")
    yield "of transcribed training speech", transcribed
    if perturbed := _seconds(data / "train_sp"):
        # The unlabelled part holds as many perturbed copies of each utterance as train_sp.
        yield "of untranscribed speech", _seconds(data / "unlabelled") * transcribed / perturbed
    for part in held_out_sets_in(data):
        yield f"in {part.name}", _seconds(part)


def _seconds(part: Path) -> float:
    file = part / "size.json"
    return read_json(file)["seconds"] if file.exists() else 0
