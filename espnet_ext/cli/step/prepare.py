from pathlib import Path

import click

from espnet_ext.cli.options import FOLDER, PATH
from espnet_ext.data.checks import MAX_TRAINING_SECONDS
from espnet_ext.data.prepare import Preparation, UnlabelledSpeech, prepare_corpus

_FACTOR = click.FloatRange(0.5, 2)
_SHARE = click.FloatRange(0, 1, min_open=True)


@click.command()
@click.argument("manifests", type=FOLDER)
@click.argument("output", type=PATH)
@click.option("--speed", "speeds", type=_FACTOR, multiple=True, default=[1.0])
@click.option("--pitch", "pitches", type=_FACTOR, multiple=True)
@click.option("--target", is_flag=True, help="It is scored, so it needs a test set.")
@click.option(
    "--max-seconds", type=click.FloatRange(1, MAX_TRAINING_SECONDS), default=MAX_TRAINING_SECONDS
)
@click.option("--train-share", type=_SHARE, default=1.0)
@click.option("--normalize", is_flag=True, help="Lower case, without punctuation or tags.")
@click.option("--withheld", type=PATH, help="Make an unlabelled part, and put its text here.")
@click.option("--labelled-share", type=_SHARE, default=1.0)
@click.option("--unlabelled", type=FOLDER, help="Manifests of more audio for that part.")
def command(
    manifests: Path,
    output: Path,
    speeds: tuple[float],
    pitches: tuple[float],
    target: bool,
    max_seconds: float,
    train_share: float,
    normalize: bool,
    withheld: Path | None,
    labelled_share: float,
    unlabelled: Path | None,
) -> None:
    audio = UnlabelledSpeech(labelled_share, unlabelled, withheld) if withheld else None
    copies = sorted(set(speeds)), sorted(set(pitches))
    wanted = Preparation(*copies, target, max_seconds, train_share, normalize, audio)
    prepare_corpus(manifests, output, wanted)
