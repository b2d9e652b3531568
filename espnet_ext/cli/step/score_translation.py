from pathlib import Path

import click

from espnet_ext.attention.decode import AttentionDecodeConfig
from espnet_ext.attention.network import AsrNetwork
from espnet_ext.cli.options import FILE, FOLDER, PATH, device_option
from espnet_ext.config import load
from espnet_ext.data.archives import read_archive
from espnet_ext.data.tables import read_table, sample_keys, write_table
from espnet_ext.files import read_json, write_json
from espnet_ext.search.beam import BeamOptions
from espnet_ext.st_transfer.bleu import translation_scores

_MAX_UTTERANCES = 2000


@click.command()
@click.argument("config", type=FILE)
@click.argument("network", type=FOLDER)
@click.argument("dump", type=FOLDER)
@click.argument("labels", type=FOLDER)
@click.argument("output", type=PATH)
@device_option
def command(
    config: Path, network: Path, dump: Path, labels: Path, output: Path, device: str
) -> None:
    """Translate the source's dev set."""
    references, features = (
        read_table(labels / "dev.references"),
        read_archive(dump / "dev/feats.scp"),
    )
    references = {key: references[key] for key in sample_keys(references, _MAX_UTTERANCES)}
    options = BeamOptions(load(AttentionDecodeConfig, config).beam_size)
    found = AsrNetwork.load(network, device).transcribe(
        map(features.__getitem__, references), options
    )
    texts = dict(zip(references, found, strict=True))
    write_table(output / "text", texts)
    kind = read_json(labels / "scores.json")["references"]
    write_json(output / "scores.json", translation_scores(references, texts) | {"references": kind})
