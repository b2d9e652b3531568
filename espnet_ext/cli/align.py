from pathlib import Path

import click

import espnet_ext
from espnet_ext.cli.each_utterance import reading
from espnet_ext.cli.options import FILE, PATH, allow_commands_option, overwrite_option
from espnet_ext.cli.output_files import OutputFiles
from espnet_ext.data.time_marks import ctm_lines, textgrid_lines
from espnet_ext.errors import InputError


@click.command()
@click.argument("model", type=PATH)
@click.argument("source", type=PATH)
@click.option("--phones", is_flag=True, help="Print phones instead of words.")
@click.option("--textgrid", type=PATH, metavar="DIR", help="Also write DIR/<id>.TextGrid.")
@click.option("--lexicon", type=FILE, help="More pronunciations, in the model's phones.")
@overwrite_option
@allow_commands_option
def command(
    model: Path,
    source: Path,
    phones: bool,
    textgrid: Path | None,
    lexicon: Path | None,
    overwrite: bool,
    allow_commands: bool,
) -> None:
    """Print the times and confidences of the words in SOURCE's transcripts, as CTM.

    SOURCE is any data source, such as audio with a .txt or .lab beside each file.
    Times count from the start of the utterance.
    """
    with reading([source], allow_commands) as inputs:
        ids = [each.id for each in inputs.utterances]
        files = OutputFiles(textgrid, ".TextGrid", ids, overwrite) if textgrid else None
        recognizer = espnet_ext.Recognizer(model, lexicon=lexicon)
        recognizer.require_alignment()
        for each in inputs.utterances:
            with inputs.going_on_after(each.id):
                if each.text is None:
                    raise InputError("it has no transcript")
                samples = each.read(recognizer.sample_rate)
                alignment = recognizer.align(samples, each.text)
                for line in ctm_lines(each.id, alignment.phones if phones else alignment.words):
                    click.echo(line)
                if files:
                    seconds = len(samples) / recognizer.sample_rate
                    files.write(each.id, textgrid_lines(alignment._asdict(), seconds))
