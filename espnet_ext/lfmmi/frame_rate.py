"""How the frames of a chain model's output relate to those of its features."""

from espnet_ext.features.interface import Features
from espnet_ext.nets import SUBSAMPLING


def subsampling(features: Features) -> int:
    """Input frames for each output frame. The convolutions do this, and only for spectra."""
    return SUBSAMPLING if features.is_spectrum else 1


def frame_seconds(features: Features) -> float:
    return subsampling(features) / features.frames_per_second
