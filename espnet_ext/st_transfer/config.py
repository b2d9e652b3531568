"""`labels.yaml`: how translations are made and chosen."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import yaml

from espnet_ext.config import build, read_yaml, require


@dataclass(frozen=True)
class LabelConfig:
    """Each epoch draws one of the `top_n` of `beam_size` translations.

    Attributes:
        drop_share: of the utterances, those whose best translation is least confident.
        prompt: what a pretrained model wants before each sentence, if its config does not say.
    """

    beam_size: int = 5
    top_n: int = 3
    drop_share: float = 0.1
    prompt: str | None = None

    def __post_init__(self) -> None:
        require(1 <= self.top_n <= self.beam_size, "top_n must be from 1 to beam_size")
        require(0 <= self.drop_share < 1, "drop_share must be at least 0 and below 1")


def read_label_config(path: Path, changes: Iterable[tuple[str, str]] = ()) -> LabelConfig:
    """`changes` are a sweep's keys and values."""
    changed = {key: yaml.safe_load(value) for key, value in changes}
    return build(LabelConfig, read_yaml(path) | changed, "--sweep" if changed else path)
