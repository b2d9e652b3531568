"""The speech chain: a frozen TTS reconstructs an utterance from its transcript and x-vector."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from espnet_ext.attention.batches import by_length, padded
from espnet_ext.config import require
from espnet_ext.features.interface import Features
from espnet_ext.features.registry import read_features
from espnet_ext.files import read_json, write_json
from espnet_ext.fixmatch.xvector import XvectorNetwork
from espnet_ext.nets.tacotron import BatchedTacotron2
from espnet_ext.nets.weights import load_weights, save_weights
from espnet_ext.text.tokens import Tokenizer

_LAYOUT, _WEIGHTS = "tts.json", "tts.safetensors"
_BATCH_FRAMES = 40_000  # each step reads all weights, however few utterances share them
# With teacher forcing, a TTS can ignore the text and still copy the speech, so check its attention.
_MIN_PROGRESS = 0.7  # correlation of time with the attended token
_MIN_TOKENS_FOR_PROGRESS = 4
_MAX_UNEXPLAINED = 0.6  # of the utterance's variance


class Reconstruction(NamedTuple):
    frames: Tensor  # (T, D)
    attention: Tensor  # (steps, tokens)
    fault: str | None


@dataclass
class SpeechChain:
    """Not a `Module`, so that it stays out of a model's checkpoints, `train()` and DDP."""

    tts: BatchedTacotron2
    xvectors: XvectorNetwork
    tokenizer: Tokenizer
    features: Features

    @classmethod
    def load(cls, directory: Path, device: torch.device | str = "cpu") -> SpeechChain:
        tts = BatchedTacotron2(**read_json(directory / _LAYOUT))
        load_weights(tts, directory / _WEIGHTS, directory / _LAYOUT)
        xvectors, features = XvectorNetwork.load(directory), read_features(directory)
        return cls(tts.eval().to(device), xvectors.to(device), Tokenizer.load(directory), features)

    def save(self, directory: Path, layout: dict[str, Any]) -> None:
        self.xvectors.save(directory)
        self.tokenizer.save(directory)
        save_weights(self.tts, directory / _WEIGHTS)
        self.features.write(directory)
        write_json(directory / _LAYOUT, layout)

    def require_features(self, features: object, whose: object) -> None:
        require(
            features == self.features,
            f"the TTS was trained on {self.features}, but {whose} has {features}",
        )

    @torch.no_grad()
    def __call__(
        self,
        utterances: Sequence[Tensor],
        texts: Sequence[str],
        xvectors: Sequence[Tensor] | None = None,
    ) -> list[Reconstruction]:
        """Each utterance is (T, D). The x-vectors are its own, unless others are given."""
        device = next(self.tts.parameters()).device
        results = [Reconstruction(each, torch.empty(0, 0), "no transcript") for each in utterances]
        sizes = [len(each) if text else 0 for each, text in zip(utterances, texts, strict=True)]
        for batch in by_length(sizes, device, cpu_frames=_BATCH_FRAMES):
            tokens = [torch.tensor(self.tokenizer.encode(texts[index])) for index in batch]
            voices = [
                xvectors[i].to(device)
                if xvectors
                else self.xvectors.embed(utterances[i].to(device))
                for i in batch
            ]
            speech = padded([utterances[index] for index in batch], device)
            outputs = self.tts.reconstruct(*padded(tokens, device), *speech, torch.stack(voices))
            for index, text, frames, weights in zip(
                batch, tokens, *(each.cpu() for each in outputs), strict=True
            ):
                frames = frames[: sizes[index]]
                weights = weights[: -(-len(frames) // self.tts.reduction_factor), : len(text) + 1]
                fault = _fault(utterances[index].cpu(), frames, weights)
                results[index] = Reconstruction(frames, weights, fault)
        return results

    def views(self, utterances: Sequence[Tensor], texts: Sequence[str]) -> list[Tensor]:
        """The reconstructions, with the original in place of each rejected one."""
        results = zip(utterances, self(utterances, texts), strict=True)
        return [original if new.fault else new.frames.to(original) for original, new in results]


def _fault(original: Tensor, frames: Tensor, attention: Tensor) -> str | None:
    if not (frames - original).square().mean() <= _MAX_UNEXPLAINED * original.square().mean():
        return "unlike the speech"
    if attention.shape[1] > _MIN_TOKENS_FOR_PROGRESS:
        path = torch.stack([attention.argmax(1), torch.arange(len(attention))]).float()
        if len(attention) < 2 or not path.corrcoef()[0, 1] >= _MIN_PROGRESS:
            return "not aligned with the text"
    return None
