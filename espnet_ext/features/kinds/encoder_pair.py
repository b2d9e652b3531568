"""The frozen layers of two pretrained speech encoders, side by side."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from espnet_ext.features.kinds.encoder import FROZEN_FILE, EncoderFeatures, evened_out

SECOND_FILE = "second_encoder.safetensors"


@dataclass(frozen=True, repr=False)
class EncoderPairFeatures(EncoderFeatures):
    """`pretrained` and `size` are of both encoders.

    Attributes:
        second: the second encoder's `config`, `frozen_layers` and `normalize`.
    """

    second: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def _encode(self) -> Callable[[Tensor], Tensor]:
        first = self._loaded(FROZEN_FILE, self.config, self.frozen_layers, self.normalize)
        both = first, self._loaded(SECOND_FILE, **self.second)
        return lambda samples: torch.cat([evened_out(each(samples)) for each in both], 1)
