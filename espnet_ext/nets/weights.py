"""A network's weights in a file that holds no code."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn

from espnet_ext.errors import InputError
from espnet_ext.files import replacing


def save_weights(network: nn.Module, path: Path) -> None:
    with replacing(path) as partial:
        partial.write_bytes(save({k: v.contiguous() for k, v in network.state_dict().items()}))


def load_weights(network: nn.Module, path: Path, layout: Path) -> None:
    try:
        network.load_state_dict(load_file(path))
    except (RuntimeError, SafetensorError) as error:
        raise InputError(f"{path} is damaged or does not fit {layout}: {error}") from None
