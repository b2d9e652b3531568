from pathlib import Path

import click
import numpy as np
import torch

from espnet_ext.attention.decode import transcribe_archive
from espnet_ext.attention.network import AsrNetwork
from espnet_ext.cli.options import FILE, FOLDER, PATH, device_option
from espnet_ext.config import build, read_yaml
from espnet_ext.data.archives import read_archive
from espnet_ext.data.tables import write_table
from espnet_ext.fixmatch.config import FixMatchConfig
from espnet_ext.progress import note


@click.command()
@click.argument("config", type=FILE)
@click.argument("network", type=FOLDER)
@click.argument("part", type=FOLDER)
@click.argument("output", type=PATH)
@click.option("--masked", is_flag=True, help="Decode the speech under narrow masks.")
@device_option
def command(
    config: Path, network: Path, part: Path, output: Path, masked: bool, device: str
) -> None:
    settings = build(FixMatchConfig, read_yaml(config).get("fixmatch_conf", {}), config)
    features, masks = read_archive(part / "feats.scp"), settings.narrow_masks()
    torch.manual_seed(0)

    def view(frames: np.ndarray) -> np.ndarray:
        if not (masked and len(frames)):
            return frames
        return masks(torch.tensor(frames)[None], torch.tensor([len(frames)]))[0][0].numpy()

    base = AsrNetwork.load(network, device)
    texts = transcribe_archive(base, features, settings.beam_options(), view)
    write_table(output, texts)
    note(f"{sum(not text for text in texts.values())} of {len(texts)} transcripts are empty")
