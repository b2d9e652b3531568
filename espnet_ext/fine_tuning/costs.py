"""Roughly how long a pretrained model takes to train and to decode on this machine."""

import math
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch

from espnet_ext.features.precision import fastest_dtype
from espnet_ext.files import read_json

_FRAMES_PER_SECOND, _TOKENS_PER_SECOND, _VOCABULARY = 58, 8, 50_000
_WAV2VEC2_CONVOLUTIONS = 5e9  # operations for a second of speech
_PADDED_SECONDS, _BEAM = 30, 5
# The share of a large matrix product's speed that each kind of work reaches.
_OF_TRAINING, _OF_ENCODING, _OF_SEARCH, _OF_GREEDY_DECODING = 0.5, 0.6, 0.25, 0.08
_MOST_OPERATIONS_PER_SECOND = 4e13  # on small batches, Python limits even the fastest GPU


@dataclass(frozen=True)
class ModelSize:
    """A wav2vec 2.0 encoder has no decoder layers."""

    width: int
    encoder_layers: int
    decoder_layers: int

    @classmethod
    def read(cls, model: Path) -> Self:
        config = read_json(model / "config.json")
        width = config.get("d_model") or config.get("hidden_size", 0)
        layers = config.get("encoder_layers") or config.get("num_hidden_layers", 0)
        return cls(width, layers, config.get("decoder_layers", 0))


@dataclass(frozen=True)
class Costs:
    """Each method gives seconds. `speed` is in floating-point operations a second."""

    size: ModelSize
    speed: float

    def training(self, speech_seconds: float) -> float:
        """For one pass. The backward pass takes twice the work of the forward one."""
        return speech_seconds * 3 * (self._encoder + self._decoder) / (_OF_TRAINING * self.speed)

    def decoding(self, speech_seconds: float) -> float:
        work = self._encoder / _OF_ENCODING + _BEAM * self._decoder / _OF_SEARCH
        return speech_seconds * work / self.speed

    def untrained_decoding(self, speech_seconds: float, utterances: int) -> float:
        encoding = utterances * _PADDED_SECONDS * self._encoder / _OF_ENCODING
        return (encoding + speech_seconds * self._decoder / _OF_GREEDY_DECODING) / self.speed

    @property
    def _encoder(self) -> float:
        """Operations for a second of speech, with the decoder's keys and values."""
        size = self.size
        matrices = 12 * size.encoder_layers + 2 * size.decoder_layers
        front = 0 if size.decoder_layers else _WAV2VEC2_CONVOLUTIONS
        return _FRAMES_PER_SECOND * 2 * matrices * size.width**2 + front

    @property
    def _decoder(self) -> float:
        width, layers = self.size.width, self.size.decoder_layers
        weights = 14 * layers * width**2 + _VOCABULARY * width if layers else 0
        return _TOKENS_PER_SECOND * 2 * weights


def measure_speed(device: str) -> float:
    """Of a large matrix product. It is rounded, so that a rerun mostly makes the same choices."""
    rows, inputs, outputs = 1024 if device == "cpu" else 8192, 768, 3072
    left = torch.randn(rows, inputs, dtype=fastest_dtype(device), device=device)
    right, fastest = torch.randn(inputs, outputs).to(left), math.inf
    for _ in range(20):
        start = time.perf_counter()
        (left @ right)[0, 0].item()  # which waits for a GPU
        fastest = min(fastest, time.perf_counter() - start)
    speed = min(2 * rows * inputs * outputs / fastest, _MOST_OPERATIONS_PER_SECOND)
    return 1.2 ** round(math.log(speed, 1.2))
