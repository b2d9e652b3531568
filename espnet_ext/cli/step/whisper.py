from pathlib import Path

import click

from espnet_ext.cli.options import FOLDER, PATH, device_option
from espnet_ext.cli.step.options import metric_options
from espnet_ext.scoring.tuning import Metric, metric_for
from espnet_ext.text.cleaner import Cleaner
from espnet_ext.whisper_baseline import Whisper, decode_with_whisper


@click.command()
@click.argument("model", type=FOLDER)
@click.argument("data", type=FOLDER)
@click.argument("output", type=PATH)
@click.option("--language")
@click.option("--test-set", "names", multiple=True)
@device_option
@metric_options
def command(
    model: Path,
    data: Path,
    output: Path,
    language: str | None,
    names: tuple[str, ...],
    device: str,
    split: Path,
    metric: Metric | None,
    spoken: str,
) -> None:
    whisper, chosen = Whisper(model, language, device), metric_for(split, metric, spoken)
    decode_with_whisper(whisper, data, Cleaner.read(split), names, chosen, output)
