"""Starting an acoustic network from the layers of a trained one."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import nn

from espnet_ext.config import require
from espnet_ext.files import read_json
from espnet_ext.lfmmi.network import AcousticNetwork
from espnet_ext.training.pretrained import Pretrained
from espnet_ext.training.transfer import copy_weights


@dataclass(frozen=True)
class Transfer:
    """Copies the shared layers, which then learn at `lr_factor` of the rate.

    `keep_head` also copies the target's head, where the source was trained on that corpus.
    """

    lr_factor: float = 0.25
    keep_head: bool = False

    def __post_init__(self) -> None:
        require(self.lr_factor >= 0, "lr_factor cannot be negative")

    def __call__(
        self, source: Path, network: AcousticNetwork, features: dict[str, Any]
    ) -> list[nn.Parameter]:
        """Copy from the network or model folder `source`, and return the copied parameters."""
        trained_on = read_json(source / "features.json")
        require(
            trained_on == features, f"{source} needs other features, those of its features.json"
        )
        trained = AcousticNetwork.load(source)
        theirs, ours = trained.layout["encoder_conf"], network.layout["encoder_conf"]
        keys = sorted((theirs.keys() | ours.keys()) - {"dropout", "input_dropout"})
        different = {key: theirs.get(key) for key in keys if theirs.get(key) != ours.get(key)}
        require(not different, f"{source} has another encoder_conf: {different}")
        weights, parts = trained.encoder.state_dict(prefix="encoder."), ["encoder"]
        if trained.preencoder:
            parts.append("preencoder")
            weights |= trained.preencoder.state_dict(prefix="preencoder.")
        for index, name in enumerate(network.corpora):
            if self.keep_head and name in trained.corpora:
                parts.append(f"heads.{index}")
                weights |= trained.head(name).state_dict(prefix=f"heads.{index}.")
        copy_weights(Pretrained(source, weights, {}), network, parts, {})
        return [each for part in parts for each in network.get_submodule(part).parameters()]
