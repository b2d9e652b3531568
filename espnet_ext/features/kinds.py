"""Reading a description of features, which are a method's own spectra or a pretrained encoder's."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from espnet_ext.config import build, read_yaml
from espnet_ext.features.pretrained import PairedFeatures, PretrainedFeatures

Spectra = TypeVar("Spectra")


def read_features(
    spectra: Callable[..., Spectra], path: Path, device: str = "cpu"
) -> Spectra | PretrainedFeatures:
    """`path` is a config, or the folder of a dump or a model."""
    file = path / "features.json" if path.is_dir() else path
    settings = read_yaml(file)
    if "pretrained" in settings:
        kind = PairedFeatures if "second" in settings else PretrainedFeatures
        return build(kind, settings, file).weights_in(file.parent, device)
    return build(spectra, settings, file)
