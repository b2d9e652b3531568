from collections.abc import Iterator
from pathlib import Path

import click

import espnet_ext
from espnet_ext.cli.draft_files import DraftFiles
from espnet_ext.cli.each_utterance import Inputs, reading
from espnet_ext.cli.options import FILE, PATH, allow_commands_option, overwrite_option, tiers_option
from espnet_ext.data.drafts.draft import Segment
from espnet_ext.data.drafts.pauses import Pauses
from espnet_ext.data.drafts.tracks import ALIGNMENT_TIERS
from espnet_ext.data.time_marks import ctm_lines
from espnet_ext.errors import InputError


@click.command()
@click.argument("model", type=PATH)
@click.argument("source", type=PATH)
@click.option("--phones", is_flag=True, help="Print phones instead of words.")
@click.option("--textgrid", type=PATH, metavar="DIR", help="Also write DIR/<recording>.TextGrid.")
@click.option("--lexicon", type=FILE, help="More pronunciations, in the model's phones.")
@overwrite_option
@allow_commands_option
@tiers_option
def command(
    model: Path,
    source: Path,
    phones: bool,
    textgrid: Path | None,
    lexicon: Path | None,
    overwrite: bool,
    allow_commands: bool,
    tiers: str,
) -> None:
    """Print the times and confidences of the words in SOURCE's transcripts, as CTM.

    SOURCE is any data source, such as audio with a .txt or .lab beside each file.
    The CTM's times count from the start of the utterance, and a TextGrid's from that of the
    recording.
    """
    with reading([source], allow_commands, tiers) as inputs:
        # This is lazy, so existing files are refused before the model loads.
        segments = _align_and_print(inputs, model, lexicon, phones)
        if textgrid:
            DraftFiles(inputs, textgrid, "textgrid", overwrite, ALIGNMENT_TIERS).write(segments)
        else:
            for _ in segments:
                pass


def _align_and_print(
    inputs: Inputs, model: Path, lexicon: Path | None, print_phones: bool
) -> Iterator[Segment]:
    recognizer = espnet_ext.Recognizer(model, lexicon=lexicon)
    recognizer.require_alignment()
    rate = recognizer.sample_rate
    for each in inputs.utterances:
        with inputs.going_on_after(each.id):
            if each.text is None:
                raise InputError("it has no transcript")
            samples = each.read(rate)
            alignment, pauses = recognizer.align(samples, each.text), Pauses(samples, rate)
            words = pauses.trim_words(alignment.words)
            phones = pauses.trim_phones(alignment.phones, alignment.words)
            for line in ctm_lines(each.id, phones if print_phones else words):
                click.echo(line)
            yield Segment.of(each, len(samples) / rate, words, phones)
