"""report.html: one file that needs no network, and runs no script."""

import base64
import io
from collections.abc import Iterable, Iterator, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
import soundfile

from espnet_ext.data.audio import read_audio
from espnet_ext.data.tables import read_table
from espnet_ext.errors import InputError
from espnet_ext.files import read_json, replacing, write_lines
from espnet_ext.scoring.curves import DIAGNOSTICS, LEARNING, History, draw_curves
from espnet_ext.scoring.mistakes import find_mistakes
from espnet_ext.scoring.results_file import Row, audio_places, best_trained, by_test_set, unswept
from espnet_ext.scoring.tables import Table
from espnet_ext.scoring.verdict import losses_to_whisper
from espnet_ext.text.scripts import lacks_word_boundaries

_CONFUSIONS, _WORST_UTTERANCES = 12, 8
_CLIP_RATE, _MAX_CLIP_SECONDS = 16000, 30


def write_report(
    path: Path,
    rows: Sequence[Row],
    tables: tuple[Sequence[Table], Sequence[Table]],
    pictures: Iterable[Path],
) -> None:
    """`tables` are the main ones and the details. The learning curves also go to curves.png."""
    exp, rows = path.parent, unswept(rows)
    histories = dict(_histories(rows, exp))
    if curves := draw_curves(histories, LEARNING):
        with replacing(exp / "curves.png") as partial:
            partial.write_bytes(curves)
    diagnostics = [("", draw_curves(histories, DIAGNOSTICS))]
    diagnostics += [(picture.stem, picture.read_bytes()) for picture in pictures]
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    template = resources.files(__package__).joinpath("report.html.j2").read_text("utf-8")
    page = environment.from_string(template).render(
        losses=list(losses_to_whisper(rows)),
        tables=tables[0],
        details=tables[1],
        curves=curves,
        diagnostics=[(title, png) for title, png in diagnostics if png],
        test_sets=[_test_set(own, exp) for own in by_test_set(rows).values()],
    )
    write_lines(path, [page])


def _histories(rows: Sequence[Row], exp: Path) -> Iterator[tuple[str, History]]:
    several = len({row["corpus"] for row in rows}) > 1
    for row in rows:
        own = (exp / row["model"]).parent
        for folder in (own, own.parent):  # a multi-task model belongs to no one corpus
            if (file := folder / "train/history.json").exists():
                is_of_corpus = several and folder == own
                yield row["system"] + f" {row['corpus']}" * is_of_corpus, read_json(file)


def _test_set(rows: Sequence[Row], exp: Path) -> dict[str, Any]:
    best, metric = best_trained(rows), rows[0]["metric"]
    ref = exp / best["ref"]
    by_character = lacks_word_boundaries(list(read_table(ref).values()))
    mistakes = find_mistakes(ref, exp / best["hyp"], by_character, _CONFUSIONS, _WORST_UTTERANCES)
    return {
        "rows": rows,
        "best": best,
        "metric": metric,
        "scale": max(row[f"{metric}_interval"][1] for row in rows) or 1,
        "mistakes": mistakes,
        "clips": dict(_clips(ref.parent, mistakes.worst)),
    }


def _clips(part: Path, wanted: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    for key, path, start, seconds in audio_places(part):
        if key in wanted:
            try:
                samples = read_audio(
                    path, _CLIP_RATE, start, start + min(seconds, _MAX_CLIP_SECONDS)
                )
            except InputError:  # the audio was moved, which spoils no result
                continue
            file = io.BytesIO()
            soundfile.write(file, samples.clip(-1, 1), _CLIP_RATE, format="MP3")
            yield key, file.getvalue()
