from pathlib import Path

import click

from espnet_ext.cli.options import FILE, engine_option
from espnet_ext.config import load
from espnet_ext.data.word_lm import WordLmConfig
from espnet_ext.features.ivector_training import IvectorConfig
from espnet_ext.features.kinds import read_features
from espnet_ext.features.spectral import SpectralFeatures
from espnet_ext.lfmmi.decode import DecodeConfig
from espnet_ext.lfmmi.lang import LangConfig
from espnet_ext.lfmmi.self_test import check_engine
from espnet_ext.tasks.named import task_named

_CONFIGS = {
    "lang": LangConfig,
    "lm": WordLmConfig,
    "ivector": IvectorConfig,
    "decode": DecodeConfig,
}


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--features", type=FILE, required=True)
@click.option("--train", type=FILE, required=True)
@click.option("--overlay", "overlays", type=FILE, multiple=True)
@click.option("--config", "configs", type=(click.Choice(list(_CONFIGS)), FILE), multiple=True)
@engine_option
@click.argument("espnet_options", nargs=-1, type=click.UNPROCESSED)
def command(
    features: Path,
    train: Path,
    overlays: tuple[Path, ...],
    configs: tuple[tuple[str, Path], ...],
    engine: str,
    espnet_options: tuple[str, ...],
) -> None:
    extractor = read_features(SpectralFeatures, features)
    for kind, path in configs:
        load(_CONFIGS[kind], path)
    check_engine(engine, "cpu")
    for files in ([train], *([train, overlay] for overlay in overlays)):
        task_named("lfmmi").check_configs(files, espnet_options, extractor)
