import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import click

import espnet_ext
from espnet_ext.cli.draft_files import SUBTITLES, SUFFIXES, DraftFiles, Drafts
from espnet_ext.cli.each_utterance import Inputs, reading, write_or_print
from espnet_ext.cli.options import (
    PATH,
    allow_commands_option,
    device_option,
    engine_option,
    keep_all_audio_option,
    overwrite_option,
    tiers_option,
)
from espnet_ext.config import require
from espnet_ext.data.drafts.draft import Segment
from espnet_ext.data.time_marks import Span, ctm_lines
from espnet_ext.data.utterance import Utterance

_UTTERANCE_FORMATS = "text", "json", "ctm"
_FORMATS = click.Choice([*_UTTERANCE_FORMATS, *SUFFIXES], case_sensitive=False)


class _Result(NamedTuple):
    utterance: Utterance
    seconds: float
    text: str
    words: list[Span]  # timed from the start of the utterance


@click.command()
@click.argument("model", type=PATH)
@click.argument("paths", metavar="INPUT...", type=PATH, nargs=-1, required=True)
@click.option("--format", "form", type=_FORMATS, default="text")
@click.option("--output-dir", type=PATH, metavar="DIR", help="Write DIR/<name>.<format> files.")
@keep_all_audio_option
@overwrite_option
@allow_commands_option
@tiers_option
@engine_option
@device_option
def command(
    model: Path,
    paths: tuple[Path, ...],
    form: str,
    output_dir: Path | None,
    keep_all_audio: bool,
    overwrite: bool,
    allow_commands: bool,
    tiers: str,
    engine: str,
    device: str,
) -> None:
    """Print an `id text` line for each utterance, or its words with times and confidences.

    An input is an audio file, a folder of them, a CSV or TSV file, a Kaldi directory or Lhotse
    manifests. Subtitles (srt, vtt) and drafts for ELAN (eaf) and Praat (textgrid) cover a whole
    recording each. Without --output-dir, eaf and textgrid files go to the current folder.
    A folder's recordings are transcribed whole, or with --tiers the stretches marked in those.
    """

    def load() -> espnet_ext.Recognizer:
        return espnet_ext.Recognizer(model, engine, device=device, detect_speech=not keep_all_audio)

    with reading(paths, allow_commands, tiers or None) as inputs:
        # This is lazy, so existing files are refused before the model loads.
        results = _recognized(inputs, load, times=form != "text")
        if form in _UTTERANCE_FORMATS:
            lines = ((x.id, _lines(form, x.id, text, words)) for x, _, text, words in results)
            write_or_print(inputs, lines, output_dir, form, overwrite)
            return
        segments = (Segment.of(x.utterance, x.seconds, x.words) for x in results)
        if form in SUBTITLES and not output_dir:
            _print_subtitles(inputs, segments, form)
        else:
            DraftFiles(inputs, output_dir or Path.cwd(), form, overwrite).write(segments)


def _recognized(
    inputs: Inputs, load: Callable[[], espnet_ext.Recognizer], times: bool
) -> Iterator[_Result]:
    recognizer = load()
    recordings = (inputs.blocks(each, recognizer.sample_rate) for each in inputs.utterances)
    for each, found in zip(inputs.utterances, recognizer.each(recordings, times), strict=True):
        if (seconds := inputs.seconds.get(each.id)) is not None:
            yield _Result(each, seconds, found.text, found.spans or [])


def _print_subtitles(inputs: Inputs, segments: Iterable[Segment], form: str) -> None:
    drafts = Drafts(inputs)
    require(len(drafts.recordings) < 2, "subtitles for several recordings need --output-dir")
    for _, draft in drafts.gathered(segments):
        for line in SUBTITLES[form](draft):
            click.echo(line)


def _lines(form: str, key: str, text: str, spans: list[Span]) -> list[str]:
    if form == "json":
        names = "word", "start", "end", "confidence"
        words = [
            dict(zip(names, [x.label, *(round(n, 3) for n in x[1:])], strict=True)) for x in spans
        ]
        return [json.dumps({"id": key, "text": text, "words": words}, ensure_ascii=False)]
    if form == "text":
        return [f"{key} {text}".rstrip()]
    return list(ctm_lines(key, spans))
