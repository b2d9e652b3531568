from pathlib import Path

import click

import espnet_ext
from espnet_ext.cli.each_utterance import for_each_utterance
from espnet_ext.cli.options import PATH, engine_option
from espnet_ext.data.sources import Utterance


@click.command()
@click.argument("model", type=PATH)
@click.argument("inputs", type=PATH, nargs=-1, required=True)
@engine_option
def command(model: Path, inputs: tuple[Path, ...], engine: str) -> None:
    """Print an `id text` line for each utterance of INPUTS.

    An input is an audio file, a folder of them, a Kaldi directory or Lhotse manifests.
    """
    recognizer = espnet_ext.Recognizer(model, engine)

    def transcribe(utterance: Utterance) -> None:
        words = recognizer(utterance.read(recognizer.sample_rate)).words
        click.echo(" ".join([utterance.id, *words]))

    for_each_utterance(inputs, transcribe)
