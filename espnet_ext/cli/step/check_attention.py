from pathlib import Path

import click
import yaml

from espnet_ext.attention.decode import AttentionDecodeConfig
from espnet_ext.cli.options import FILE, changes_option
from espnet_ext.config import build, load, read_yaml
from espnet_ext.features.kinds import read_features
from espnet_ext.features.log_mel import LogMelFeatures
from espnet_ext.st_transfer.config import LabelConfig
from espnet_ext.tasks.named import TASKS, task_named
from espnet_ext.text.tokens import TokenConfig


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--features", type=FILE, required=True)
@click.option("--tokens", type=FILE, required=True)
@click.option("--decode", type=FILE, required=True)
@click.option("--train", type=FILE, required=True)
@click.option("--overlay", "overlays", type=(click.Choice(list(TASKS)), FILE), multiple=True)
@click.option("--helper", "helpers", type=(click.Choice(list(TASKS)), FILE), multiple=True)
@click.option("--labels", type=FILE)
@changes_option
@click.argument("espnet_options", nargs=-1, type=click.UNPROCESSED)
def command(
    features: Path,
    tokens: Path,
    decode: Path,
    train: Path,
    overlays: tuple[tuple[str, Path], ...],
    helpers: tuple[tuple[str, Path], ...],
    labels: Path | None,
    changes: tuple[tuple[str, str], ...],
    espnet_options: tuple[str, ...],
) -> None:
    """An overlay is laid over the config of --train. A helper's config stands alone."""
    extractor = read_features(LogMelFeatures, features)
    load(TokenConfig, tokens)
    load(AttentionDecodeConfig, decode)
    if labels:
        load(LabelConfig, labels)
        for key, value in changes:
            build(LabelConfig, read_yaml(labels) | {key: yaml.safe_load(value)}, "--sweep")
    task_named(overlays[0][0]).check_configs([train], espnet_options, extractor)
    for name, overlay in overlays:
        task_named(name).check_configs([train, overlay], espnet_options, extractor)
    for name, config in helpers:
        task_named(name).check_configs([config], (), extractor)
