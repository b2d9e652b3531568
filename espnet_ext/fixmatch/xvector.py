"""x-vectors (Snyder et al., 2018), from ESPnet's speaker-recognition parts."""

from pathlib import Path
from typing import Any

import torch
from espnet2.spk.encoder.xvector_encoder import XvectorEncoder
from espnet2.spk.loss.aamsoftmax import AAMSoftmax
from espnet2.spk.pooling.stat_pooling import StatsPooling
from espnet2.spk.projector.xvector_projector import XvectorProjector
from espnet2.train.abs_espnet_model import AbsESPnetModel
from torch import Tensor, nn

from espnet_ext.config import build, require
from espnet_ext.files import read_json, write_json
from espnet_ext.nets.weights import load_weights, save_weights

_LAYOUT, _WEIGHTS = "xvector.json", "xvector.safetensors"
_MIN_FRAMES = 20  # more than the convolutions see


class XvectorNetwork(nn.Module):
    """(B, T, input_size) features without padding -> (B, size)."""

    def __init__(
        self, input_size: int, width: int = 512, pooled_width: int = 1500, size: int = 512
    ) -> None:
        super().__init__()
        self.size = size
        self.layout = dict(input_size=input_size, width=width, pooled_width=pooled_width, size=size)  # noqa: C408
        self.layers = nn.Sequential(
            XvectorEncoder(input_size, width, pooled_width),
            StatsPooling(pooled_width),
            XvectorProjector(2 * pooled_width, size),
        )

    def forward(self, frames: Tensor) -> Tensor:
        return self.layers(frames)

    @torch.no_grad()
    def embed(self, frames: Tensor) -> Tensor:
        """One utterance's (T, input_size) -> (size,)."""
        if not len(frames):
            return frames.new_zeros(self.size)
        return self(frames.repeat(-(-_MIN_FRAMES // len(frames)), 1)[None])[0]

    def save(self, directory: Path) -> None:
        save_weights(self, directory / _WEIGHTS)
        write_json(directory / _LAYOUT, self.layout)

    @classmethod
    def load(cls, directory: Path) -> XvectorNetwork:
        network = build(cls, read_json(directory / _LAYOUT), directory / _LAYOUT)
        load_weights(network, directory / _WEIGHTS, directory / _LAYOUT)
        return network.eval()


class XvectorModel(AbsESPnetModel):
    """Tells speakers apart from `chunk_frames` at a random place of each utterance."""

    def __init__(
        self, network: XvectorNetwork, speakers: int, chunk_frames: int = 200, margin: float = 0.2
    ) -> None:
        super().__init__()
        require(chunk_frames >= _MIN_FRAMES, f"chunk_frames must be at least {_MIN_FRAMES}")
        self.network, self.chunk_frames = network, chunk_frames
        self.classifier = AAMSoftmax(network.size, speakers, margin)

    def forward(
        self, speech: Tensor, speech_lengths: Tensor, speaker: Tensor, **_: Any
    ) -> tuple[Tensor, dict[str, Tensor], Tensor]:
        lengths = speech_lengths[:, None]
        spare = (lengths - self.chunk_frames).clamp(min=0) + 1
        starts = (torch.rand(spare.shape, device=speech.device) * spare).long()
        # A short utterance is repeated, so that batch norm sees no padding.
        times = (starts + torch.arange(self.chunk_frames, device=speech.device)) % lengths
        chunks = speech.take_along_dim(times[..., None], 1)
        loss, accuracy, _ = self.classifier(self.network(chunks), speaker[:, 0])
        stats = {"loss": loss.detach().view(1), "acc": accuracy.view(1)}
        return loss, stats, lengths.new_tensor([len(lengths)])

    def collect_feats(self, speech: Tensor, speech_lengths: Tensor, **_: Any) -> dict[str, Tensor]:
        return {"feats": speech, "feats_lengths": speech_lengths}
