from pathlib import Path

import click

import espnet_ext
from espnet_ext.cli.each_utterance import file_for, reading
from espnet_ext.cli.options import FILE, PATH
from espnet_ext.data.time_marks import ctm_lines, textgrid_lines
from espnet_ext.data.utterance import Utterance
from espnet_ext.errors import InputError
from espnet_ext.files import write_lines


@click.command()
@click.argument("model", type=PATH)
@click.argument("source", type=PATH)
@click.option("--phones", is_flag=True, help="Print phones instead of words.")
@click.option("--textgrid", type=PATH, metavar="DIR", help="Also write DIR/<id>.TextGrid.")
@click.option("--lexicon", type=FILE, help="More pronunciations, in the model's phones.")
def command(
    model: Path, source: Path, phones: bool, textgrid: Path | None, lexicon: Path | None
) -> None:
    """Print the times and confidences of the words in SOURCE's transcripts, as CTM.

    SOURCE is any data source, such as audio with a .txt or .lab beside each file.
    Times count from the start of the utterance.
    """
    recognizer = espnet_ext.Recognizer(model, lexicon=lexicon)
    recognizer.require_alignment()

    def align(utterance: Utterance) -> None:
        if (text := utterance.text) is None:
            raise InputError("it has no transcript")
        samples = utterance.read(recognizer.sample_rate)
        alignment = recognizer.align(samples, text)
        for line in ctm_lines(utterance.id, alignment.phones if phones else alignment.words):
            click.echo(line)
        if textgrid:
            lines = textgrid_lines(alignment._asdict(), len(samples) / recognizer.sample_rate)
            write_lines(file_for(utterance.id, textgrid, ".TextGrid"), lines)

    with reading([source]) as inputs:
        for utterance in inputs.utterances:
            with inputs.going_on_after(utterance):
                align(utterance)
