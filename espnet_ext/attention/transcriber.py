"""An attention model folder as a function from samples to words."""

from pathlib import Path
from typing import Any

import numpy as np

from espnet_ext.attention.network import AsrNetwork
from espnet_ext.config import build
from espnet_ext.search.beam import BeamOptions


class AttentionTranscriber:
    def __init__(self, folder: Path, manifest: dict[str, Any]) -> None:
        self._network = AsrNetwork.load(folder)
        self._search = build(BeamOptions, manifest["search"], folder)
        self.sample_rate = self._network.features.sample_rate

    def __call__(self, samples: np.ndarray) -> list[str]:
        (text,) = self._network.transcribe([self._network.features(samples)], self._search)
        return text.split()
