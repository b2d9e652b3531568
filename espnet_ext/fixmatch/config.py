"""`fixmatch_conf`: how unlabelled speech is learnt from."""

from dataclasses import dataclass, field
from typing import Any, Literal

from espnet_ext.config import build, require
from espnet_ext.features.augment import SpectralAugment
from espnet_ext.search.beam import BeamOptions

_NARROW_MASKS = {"freq_masks": 1, "freq_width": 5, "time_width": 10}
_FRAMES_FOR_EACH_NARROW_MASK = 400


@dataclass(frozen=True)
class FixMatchConfig:
    """docs/fixmatch.md explains each key. Without a weak view, the prefix itself is the label."""

    weak_view: Literal["specaug", "chain", "none"] = "specaug"
    prefix: Literal["static", "dynamic"] = "static"
    prefix_from: Literal["original", "weak"] = "weak"
    refresh_interval: int = 10
    threshold: float = 0.7
    adaptive_threshold: bool = False
    weight: float = 1.0
    unlabelled_ratio: float = 1.0
    ema_decay: float = 0.0
    ctc_consistency: bool = False
    weak_specaug: dict[str, Any] = field(default_factory=dict)
    search: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require(0 <= self.threshold <= 1, "threshold must be from 0 to 1")
        require(0 <= self.ema_decay < 1, "ema_decay must be at least 0 and below 1")
        require(self.refresh_interval >= 1, "refresh_interval must be at least 1")
        require(
            min(self.weight, self.unlabelled_ratio) > 0,
            "weight and unlabelled_ratio must be positive",
        )
        self.narrow_masks()
        self.beam_options()

    def narrow_masks(self, frames_per_second: float = 100) -> SpectralAugment:
        rate = {"time_masks_per_second": frames_per_second / _FRAMES_FOR_EACH_NARROW_MASK}
        settings = _NARROW_MASKS | rate | self.weak_specaug
        return build(SpectralAugment, settings, "weak_specaug", frames_per_second=frames_per_second)

    def beam_options(self) -> BeamOptions:
        return build(BeamOptions, {"ctc_weight": 0.5} | self.search, "search")
