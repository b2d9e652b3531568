"""How the frames of a chain model's output relate to those of its features."""

from espnet_ext.features.pretrained import PretrainedFeatures
from espnet_ext.features.spectral import FRAME_SHIFT_SECONDS, SpectralFeatures
from espnet_ext.nets import SUBSAMPLING

Features = SpectralFeatures | PretrainedFeatures


def subsampling(features: Features) -> int:
    return SUBSAMPLING if isinstance(features, SpectralFeatures) else 1


def frame_seconds(features: Features) -> float:
    if isinstance(features, SpectralFeatures):
        return SUBSAMPLING * FRAME_SHIFT_SECONDS
    return 1 / features.frames_per_second
