from pathlib import Path

import click

from espnet_ext.attention.decode import AttentionDecodeConfig
from espnet_ext.cli.options import FILE
from espnet_ext.config import load
from espnet_ext.errors import InputError
from espnet_ext.features.log_mel import LogMelFeatures
from espnet_ext.tasks.named import task_named
from espnet_ext.text.tokens import TokenConfig


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--features", type=FILE, required=True)
@click.option("--tokens", type=FILE, required=True)
@click.option("--decode", type=FILE, required=True)
@click.option("--train", type=FILE, required=True)
@click.option("--overlay", type=FILE, required=True)
@click.option("--chain", type=(FILE, FILE), metavar="XVECTOR TTS")
@click.argument("espnet_options", nargs=-1, type=click.UNPROCESSED)
def command(
    features: Path,
    tokens: Path,
    decode: Path,
    train: Path,
    overlay: Path,
    chain: tuple[Path, Path] | None,
    espnet_options: tuple[str, ...],
) -> None:
    extractor = load(LogMelFeatures, features)
    load(TokenConfig, tokens)
    load(AttentionDecodeConfig, decode)
    trainings = [("asr", [train], espnet_options), ("asr", [train, overlay], espnet_options)]
    if chain:
        trainings += [("xvector", [chain[0]], ()), ("tts", [chain[1]], ())]
    for name, files, options in trainings:
        task = task_named(name)
        args = task.parse(files, options)
        try:
            task.check(args, extractor)
        except InputError as error:
            raise InputError(f"{files[-1]}: {error}") from None
