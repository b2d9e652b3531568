import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import click

import espnet_ext
from espnet_ext.alignment import descriptions
from espnet_ext.alignment.results import Alignment, Reading
from espnet_ext.cli.draft_files import DraftFiles
from espnet_ext.cli.each_utterance import Inputs, reading, write_or_print
from espnet_ext.cli.options import (
    FILE,
    PATH,
    allow_commands_option,
    device_option,
    keep_all_audio_option,
    overwrite_option,
    tiers_option,
)
from espnet_ext.config import require
from espnet_ext.data.drafts.draft import Segment
from espnet_ext.data.drafts.tracks import ALIGNMENT_TIERS
from espnet_ext.data.time_marks import ctm_lines
from espnet_ext.data.utterance import Utterance
from espnet_ext.files import read_text
from espnet_ext.progress import warn

_ALIGNMENT_FORMATS, _CHECK_FORMATS = ("ctm", "json", "textgrid", "eaf"), ("text", "json", "html")
_FORMATS = click.Choice(sorted({*_ALIGNMENT_FORMATS, *_CHECK_FORMATS}), case_sensitive=False)
_NO_TRANSCRIPT = "it has no transcript; put a .txt beside it, or give --text"


@click.command()
@click.argument("model", type=PATH)
@click.argument("source", type=PATH)
@click.option("--check", is_flag=True, help="Say of each word whether it was read correctly.")
@click.option("--format", "form", type=_FORMATS, help="By default ctm, or text with --check.")
@click.option("--output-dir", type=PATH, metavar="DIR", help="Write DIR/<name>.<format> files.")
@click.option("--text", "passage", type=FILE, help="The text of every recording in SOURCE.")
@click.option("--phones", is_flag=True, help="Give phones instead of words in the CTM.")
@click.option("--textgrid", type=PATH, metavar="DIR", help="Print CTM, and write TextGrids too.")
@click.option("--lexicon", type=FILE, help="More pronunciations, in the model's phones.")
@keep_all_audio_option
@overwrite_option
@allow_commands_option
@tiers_option
@device_option
def command(
    model: Path,
    source: Path,
    check: bool,
    form: str | None,
    output_dir: Path | None,
    passage: Path | None,
    phones: bool,
    textgrid: Path | None,
    lexicon: Path | None,
    keep_all_audio: bool,
    overwrite: bool,
    allow_commands: bool,
    tiers: str,
    device: str,
) -> None:
    """Give the times of the words in SOURCE's transcripts, or check how they were read.

    SOURCE is any data source, such as audio of any length with a .txt or .lab beside each file.
    In ctm and json, times count from the start of the utterance, and in textgrid and eaf from that
    of the recording. Without --output-dir, textgrid, eaf and html files go to the current folder.
    """
    formats = _CHECK_FORMATS if check else _ALIGNMENT_FORMATS
    form = form or formats[0]
    require(form in formats, f"--format {form} {'does not go with' if check else 'needs'} --check")
    require(form == "ctm" or not phones, "--phones is for --format ctm")
    require(
        not textgrid or (form == "ctm" and not output_dir),
        "--textgrid goes with printed CTM; otherwise give --format textgrid --output-dir DIR",
    )
    text = read_text(passage) if passage else None
    require(text is None or bool(text.strip()), f"{passage} is empty")

    def load() -> espnet_ext.Recognizer:
        return espnet_ext.Recognizer(model, "native", lexicon, device, not keep_all_audio)

    with reading([source], allow_commands, tiers) as inputs:
        # This is lazy, so existing files are refused before the model loads.
        results = _results(inputs, load, text, check)
        if textgrid:
            results, output_dir, form = _printed_as_ctm(results, phones), textgrid, "textgrid"
        if form in ("textgrid", "eaf"):
            files = DraftFiles(inputs, output_dir or Path.cwd(), form, overwrite, ALIGNMENT_TIERS)
            files.write(Segment.of(each, x.seconds, x.words, x.phones) for each, x in results)
        else:
            folder = output_dir or (Path.cwd() if form == "html" else None)
            lines = ((each.id, _lines(form, each, x, phones)) for each, x in results)
            write_or_print(inputs, lines, folder, form, overwrite)


def _results(
    inputs: Inputs, load: Callable[[], espnet_ext.Recognizer], text: str | None, check: bool
) -> Iterator[tuple[Utterance, Any]]:
    """Each utterance that does not fail, with its Reading or its Alignment."""
    from espnet_ext.alignment.aligner import READING, TRANSCRIPT, Recording

    recognizer, waiting = load(), deque[Utterance]()
    aligner = recognizer.aligner
    if check:
        aligner.require_check()

    def recordings() -> Iterator[Recording]:
        for each in inputs.utterances:
            with inputs.going_on_after(each.id):
                own = each.text if text is None else text
                require(own is not None, _NO_TRANSCRIPT)
                passage = aligner.passage(own or "")
                waiting.append(each)
                yield inputs.blocks(each, recognizer.sample_rate), passage

    for found in aligner.read_each(recordings(), READING if check else TRANSCRIPT):
        each = waiting.popleft()
        if each.id not in inputs.seconds:  # it could not be read to its end
            continue
        result = found if check else Alignment.of(found)
        if isinstance(result, Alignment) and (misfit := descriptions.misfit_of(result)):
            warn(f"{each.id}: the text does not fit the audio: {misfit}")
        yield each, result


def _printed_as_ctm(
    results: Iterable[tuple[Utterance, Alignment]], phones: bool
) -> Iterator[tuple[Utterance, Alignment]]:
    for each, alignment in results:
        for line in _lines("ctm", each, alignment, phones):
            click.echo(line)
        yield each, alignment


def _lines(form: str, each: Utterance, result: Alignment | Reading, phones: bool) -> Iterable[str]:
    if isinstance(result, Alignment):
        if form == "ctm":
            return ctm_lines(each.id, result.phones if phones else result.words)
        return [_json_line(each.id, descriptions.alignment_json(result))]
    if form == "html":
        from espnet_ext.alignment.page import PAGE_RATE, reading_page

        return [reading_page(each.id, result, each.blocks(PAGE_RATE))]
    if form == "text":
        return descriptions.reading_lines(each.id, result)
    return [_json_line(each.id, descriptions.reading_json(result))]


def _json_line(key: str, fields: dict[str, Any]) -> str:
    return json.dumps({"id": key} | fields, ensure_ascii=False)
