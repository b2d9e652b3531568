"""`labels.yaml`: how translations are made and chosen."""

from dataclasses import dataclass

from espnet_ext.config import require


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
