from pathlib import Path

import click

from espnet_ext.cli.options import FOLDER, PATH
from espnet_ext.cli.step.options import leak_log_option
from espnet_ext.data.leaks import leak_log
from espnet_ext.data.prepare import Preparation, prepare_corpus

_FACTOR = click.FloatRange(0.5, 2)
_SHARE = click.FloatRange(0, 1, min_open=True)


@click.command()
@click.argument("split", type=FOLDER)
@click.argument("output", type=PATH)
@click.option("--speed", "speeds", type=_FACTOR, multiple=True, default=[1.0])
@click.option("--pitch", "pitches", type=_FACTOR, multiple=True)
@click.option("--train-share", type=_SHARE, default=1.0)
@click.option("--withheld", type=PATH, help="Make an unlabelled part, and put its text here.")
@click.option("--labelled-share", type=_SHARE, default=1.0)
@click.option("--other-target", "other_targets", type=FOLDER, multiple=True)
@leak_log_option
def command(
    split: Path,
    output: Path,
    speeds: tuple[float],
    pitches: tuple[float],
    train_share: float,
    withheld: Path | None,
    labelled_share: float,
    other_targets: tuple[Path, ...],
    leaks: Path | None,
) -> None:
    copies = sorted(set(speeds)), sorted(set(pitches))
    wanted = Preparation(*copies, train_share, labelled_share, withheld, other_targets)
    with leak_log(leaks) as log:
        prepare_corpus(split, output, wanted, log)
