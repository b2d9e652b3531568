"""The acoustic model: shared layers, and a head for each corpus."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from espnet_ext.config import build
from espnet_ext.errors import InputError
from espnet_ext.files import read_json, replacing, write_json
from espnet_ext.nets import SUBSAMPLING
from espnet_ext.nets.cnn_tdnnf import CnnTdnnfEncoder
from espnet_ext.nets.packing import Packing, take

NETWORK_FILES = ("network.json", "network.safetensors")
_CHUNK_FRAMES = 3000  # output frames at a time, which bounds the memory for long recordings


def with_ivectors(speech: Tensor, ivectors: Tensor) -> Tensor:
    """(B, T, D) and (B, I) -> (B, T, D + I), as the encoder takes them."""
    return torch.cat([speech, ivectors[:, None].expand(-1, speech.shape[1], -1)], 2)


class Head(nn.Module):
    """TDNN layers and a fully connected layer, then the LF-MMI and cross-entropy outputs.

    A corpus may have one short utterance in a batch, too little for batch norm. So each frame is
    normalised alone, as by Kaldi's renorm layers.
    """

    def __init__(
        self, input_size: int, num_pdfs: int, tdnn_layers: int = 0, width: int = 256
    ) -> None:
        super().__init__()
        sizes = [input_size] + [width] * tdnn_layers
        self.tdnns = nn.ModuleList(nn.Linear(3 * size, width) for size in sizes[:-1])
        self.dense = nn.Linear(sizes[-1], width)
        self.norm = nn.LayerNorm(width, elementwise_affine=False)
        self.output = nn.Linear(width, num_pdfs)
        self.xent_output = nn.Linear(width, num_pdfs)
        for parameter in (*self.output.parameters(), *self.xent_output.parameters()):
            nn.init.zeros_(parameter)  # a flat start: all alignments are equally likely

    def forward(self, frames: Tensor, packing: Packing) -> Tensor:
        """(N, input_size) -> (N, width), which both outputs read."""
        for tdnn in self.tdnns:
            frames = self.norm(tdnn(take(frames, packing.neighbours(-1, 0, 1)).flatten(1)).relu_())
        return self.norm(self.dense(frames).relu_())


class AcousticNetwork(nn.Module):
    """`num_pdfs` names the corpora, and gives the size of each one's output."""

    def __init__(
        self, encoder_conf: dict[str, Any], head_conf: dict[str, Any], num_pdfs: dict[str, int]
    ) -> None:
        super().__init__()
        self.layout = {"encoder_conf": encoder_conf, "head_conf": head_conf, "num_pdfs": num_pdfs}
        self.corpora = list(num_pdfs)
        self.encoder = build(CnnTdnnfEncoder, encoder_conf, "encoder_conf")
        # A list, as a ModuleDict would refuse corpora with names such as "train".
        self.heads = nn.ModuleList(
            build(Head, head_conf, "head_conf", input_size=self.encoder.width, num_pdfs=size)
            for size in num_pdfs.values()
        )

    def head(self, corpus: str) -> Head:
        return self.heads[self.corpora.index(corpus)]  # type: ignore[return-value]

    @torch.inference_mode()
    def scores(self, features: np.ndarray, ivector: np.ndarray | None, corpus: str) -> np.ndarray:
        """(T, D) features of one utterance -> (ceil(T / 3), P) scores."""
        head = self.head(corpus)
        device = head.output.weight.device
        context = self.encoder.context + len(head.tdnns)
        total = -(-len(features) // SUBSAMPLING)
        scores = np.empty((total, head.output.out_features), np.float32)
        for start in range(0, total, _CHUNK_FRAMES):
            first, end = max(start - context, 0), start + _CHUNK_FRAMES
            chunk = features[first * SUBSAMPLING : (end + context) * SUBSAMPLING]
            speech = torch.tensor(chunk, device=device)[None]
            if ivector is not None:
                speech = with_ivectors(speech, torch.tensor(ivector, device=device)[None])
            length = torch.tensor([len(chunk)], device=device)
            hidden = head(*self.encoder.encode_packed(speech, length))
            scores[start:end] = head.output(hidden[start - first : end - first]).cpu().numpy()
        return scores

    def save(self, directory: Path) -> None:
        layout, weights = (directory / name for name in NETWORK_FILES)
        with replacing(weights) as partial:
            partial.write_bytes(save({k: v.contiguous() for k, v in self.state_dict().items()}))
        write_json(layout, self.layout)

    @classmethod
    def load(cls, directory: Path) -> "AcousticNetwork":
        layout, weights = (directory / name for name in NETWORK_FILES)
        network = build(cls, read_json(layout), layout)
        try:
            network.load_state_dict(load_file(weights))
        except (RuntimeError, SafetensorError) as error:
            raise InputError(f"{weights} is damaged or does not fit {layout}: {error}") from None
        return network.eval()
