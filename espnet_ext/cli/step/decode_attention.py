from pathlib import Path

import click

from espnet_ext.attention.decode import AttentionDecodeConfig, decode_corpus
from espnet_ext.attention.network import AsrNetwork
from espnet_ext.cli.options import FILE, FOLDER, PATH, device_option
from espnet_ext.cli.step.options import metric_options
from espnet_ext.config import load
from espnet_ext.scoring.tuning import Metric, metric_for


@click.command()
@click.argument("config", type=FILE)
@click.argument("network", type=FOLDER)
@click.argument("data", type=FOLDER)
@click.argument("dump", type=FOLDER)
@click.argument("output", type=PATH)
@click.option("--lm", type=FILE)
@device_option
@metric_options
def command(
    config: Path,
    network: Path,
    data: Path,
    dump: Path,
    output: Path,
    lm: Path | None,
    device: str,
    split: Path,
    metric: Metric | None,
    spoken: str,
) -> None:
    recogniser = AsrNetwork.load(network, device)
    if lm:
        recogniser.use_lm(lm)
    decode_corpus(
        recogniser,
        data,
        dump,
        load(AttentionDecodeConfig, config),
        metric_for(split, metric, spoken),
        output,
    )
