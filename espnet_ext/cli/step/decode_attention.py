from pathlib import Path

import click

from espnet_ext.attention.decode import AttentionDecodeConfig, decode_corpus
from espnet_ext.attention.network import AsrNetwork
from espnet_ext.cli.options import FILE, FOLDER, PATH, device_option
from espnet_ext.config import load


@click.command()
@click.argument("config", type=FILE)
@click.argument("network", type=FOLDER)
@click.argument("data", type=FOLDER)
@click.argument("dump", type=FOLDER)
@click.argument("output", type=PATH)
@device_option
def command(config: Path, network: Path, data: Path, dump: Path, output: Path, device: str) -> None:
    decode_corpus(
        AsrNetwork.load(network, device), data, dump, load(AttentionDecodeConfig, config), output
    )
