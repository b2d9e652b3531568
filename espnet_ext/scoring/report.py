"""report.html: one file that needs no network, and runs no script."""

import base64
import io
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import soundfile

from espnet_ext.data.audio import read_audio
from espnet_ext.errors import InputError
from espnet_ext.files import replacing, write_lines
from espnet_ext.scoring import curves
from espnet_ext.scoring.findings import Findings
from espnet_ext.scoring.mistakes import find_mistakes
from espnet_ext.scoring.results_file import (
    Row,
    audio_places,
    best_on_dev,
    by_corpus,
    by_test_set,
    dev_rate,
    unswept,
)
from espnet_ext.scoring.trainings import Training, trainings_of

_CLIP_RATE, _MAX_CLIP_SECONDS = 16000, 30


class _Bar(NamedTuple):
    row: Row
    rate: float
    interval: Sequence[float] = ()


def write_report(
    path: Path, rows: Sequence[Row], findings: Findings, pictures: Iterable[Path]
) -> None:
    """`pictures` are of FixMatch's reconstructions. The learning curves also go to curves.png."""
    exp, rows = path.parent, unswept(rows)
    corpora = by_corpus(rows)
    trainings = {name: found for name, own in corpora.items() if (found := trainings_of(own, exp))}
    if trainings:
        with replacing(exp / "curves.png") as partial:
            partial.write_bytes(curves.learning_png(trainings))
    bar_groups = dict(_bar_groups(corpora))
    ends = (
        end for bars in bar_groups.values() for bar in bars for end in (bar.rate, *bar.interval)
    )
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("espnet_ext.scoring", "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    page = environment.get_template("report.html.j2").render(
        findings=findings,
        corpora=list(corpora),
        bar_groups=bar_groups,
        bar_scale=max(ends) or 1,
        learning=list(_charts(curves.LEARNING, trainings)),
        diagnostics=list(_charts(curves.DIAGNOSTICS, trainings)),
        pictures={picture.stem: picture.read_bytes() for picture in pictures},
        errors=[_errors(best_on_dev(own), exp) for own in by_test_set(rows).values()],
    )
    write_lines(path, [page])


def _bar_groups(corpora: Mapping[str, Sequence[Row]]) -> Iterator[tuple[str, list[_Bar]]]:
    """Each corpus's dev set comes first, as the choice is made there."""
    for corpus, rows in corpora.items():
        metric = rows[0]["metric"]
        dev = f"{corpus}/dev" if len(corpora) > 1 else "dev"
        on_dev = {row["system"]: _Bar(row, dev_rate(row)) for row in rows}
        yield f"{dev}: {metric.upper()} %, which decides the choice", list(on_dev.values())
        for test_set, own in by_test_set(rows).items():
            bars = [_Bar(row, row[metric], row[f"{metric}_interval"]) for row in own]
            yield f"{test_set}: {metric.upper()} %, with its 95% interval", bars


def _charts(
    quantities: Sequence[curves.Quantity], corpora: Mapping[str, Mapping[str, Training]]
) -> Iterator[dict[str, Any]]:
    for corpus, trainings in corpora.items():
        if shown := curves.recorded(quantities, trainings):
            legend = {
                name: curves.line_style(index)
                for index, (name, training) in enumerate(trainings.items())
                if any(training.points(quantity.key) for quantity in shown)
            }
            svgs = {quantity: curves.chart_svg(quantity, trainings) for quantity in shown}
            yield {"corpus": corpus, "legend": legend, "svgs": svgs}


def _errors(row: Row, exp: Path) -> dict[str, Any]:
    ref = exp / row["ref"]
    mistakes = find_mistakes(ref, exp / row["hyp"], row["metric"])
    return {"row": row, "mistakes": mistakes, "clips": dict(_clips(ref.parent, mistakes.worst))}


def _clips(part: Path, wanted: Container[str]) -> Iterator[tuple[str, bytes]]:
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
