"""The acoustic model: shared layers, and a head for each corpus."""

from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from espnet_ext.config import build
from espnet_ext.files import read_json, write_json
from espnet_ext.nets.cnn_tdnnf import CnnTdnnfEncoder
from espnet_ext.nets.packing import Packing, take
from espnet_ext.nets.products import Linear
from espnet_ext.nets.tuned_layers import TunedLayers
from espnet_ext.nets.weights import load_weights, save_weights

NETWORK_FILES = ("network.json", "network.safetensors")
_CHUNK_FRAMES = 600  # output frames at a time: enough for fast products, yet within the cache
_TUNED_CONTEXT = 50  # attention has no edge, so in a long recording this is an approximation
Input = tuple[np.ndarray, np.ndarray | None]  # (T, D) features, and an (I,) i-vector if any


class _Chunk(NamedTuple):
    frames: np.ndarray  # (T, D + I): features, then the i-vector
    kept: slice  # of its output frames; the rest is context
    is_last: bool  # of its utterance


def _batches(utterances: Iterable[Input], context: int, subsampling: int) -> Iterator[list[_Chunk]]:
    batch: list[_Chunk] = []
    size = 0
    for features, ivector in utterances:
        total = -(-len(features) // subsampling)
        for start in range(0, max(total, 1), _CHUNK_FRAMES):
            first, end = max(start - context, 0), start + _CHUNK_FRAMES
            frames = features[first * subsampling : (end + context) * subsampling]
            if ivector is not None:
                frames = np.hstack([frames, np.tile(ivector, (len(frames), 1))])
            batch.append(_Chunk(frames, slice(start - first, end - first), end >= total))
            size += len(frames)
            if size >= _CHUNK_FRAMES * subsampling:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch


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
        self.tdnns = nn.ModuleList(Linear(3 * size, width) for size in sizes[:-1])
        self.dense = Linear(sizes[-1], width)
        self.norm = nn.LayerNorm(width, elementwise_affine=False)
        self.output = Linear(width, num_pdfs)
        self.xent_output = Linear(width, num_pdfs)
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
        self,
        encoder_conf: dict[str, Any],
        head_conf: dict[str, Any],
        num_pdfs: dict[str, int],
        tuned_layers: dict[str, Any] | None = None,
    ) -> None:
        super().__init__()
        self.layout = {"encoder_conf": encoder_conf, "head_conf": head_conf, "num_pdfs": num_pdfs}
        self.layout |= {"tuned_layers": tuned_layers} if tuned_layers else {}
        self.corpora = list(num_pdfs)
        self.preencoder = build(TunedLayers, tuned_layers, "tuned_layers") if tuned_layers else None
        self.encoder = build(CnnTdnnfEncoder, encoder_conf, "encoder_conf")
        # A list, as a ModuleDict would refuse corpora with names such as "train".
        self.heads = nn.ModuleList(
            build(Head, head_conf, "head_conf", input_size=self.encoder.width, num_pdfs=size)
            for size in num_pdfs.values()
        )

    def head(self, corpus: str) -> Head:
        return self.heads[self.corpora.index(corpus)]  # type: ignore[return-value]

    def encode(self, frames: Tensor, packing: Packing) -> tuple[Tensor, Packing]:
        """The shared layers, on packed frames."""
        if self.preencoder:
            frames = self.preencoder(frames, packing)
        return self.encoder.encode_packed(frames, packing)

    def scores(self, utterances: Iterable[Input], corpus: str) -> Iterator[np.ndarray]:
        """(T, D) features -> (ceil(T / subsampling), P) scores, for each utterance.

        Short utterances go through the network together, and long ones in overlapping chunks.
        """
        head = self.head(corpus)
        finished = [np.empty((0, head.output.out_features), np.float32)]
        context = (
            self.encoder.context + len(head.tdnns) + (_TUNED_CONTEXT if self.preencoder else 0)
        )
        for batch in _batches(utterances, context, self.encoder.subsampling):
            for chunk, scores in zip(batch, self._score_batch(batch, head), strict=True):
                finished.append(scores[chunk.kept])
                if chunk.is_last:
                    yield np.concatenate(finished)
                    del finished[1:]

    def with_scores(
        self, utterances: Iterable[Input], corpus: str
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The features and the scores of each. `itertools.tee` would hold dozens of utterances."""
        waiting: deque[np.ndarray] = deque()

        def noted(utterance: Input) -> Input:
            waiting.append(utterance[0])
            return utterance

        return ((waiting.popleft(), each) for each in self.scores(map(noted, utterances), corpus))

    @torch.inference_mode()
    def _score_batch(self, batch: list[_Chunk], head: Head) -> list[np.ndarray]:
        device = head.output.weight.device
        lengths = torch.tensor([len(chunk.frames) for chunk in batch], device=device)
        if not lengths.any():
            return [np.empty((0, head.output.out_features), np.float32)] * len(batch)
        frames = torch.from_numpy(np.concatenate([chunk.frames for chunk in batch])).to(device)
        encoded, packing = self.encode(frames, Packing(lengths))
        scores = head.output(head(encoded, packing)).cpu().numpy()
        return np.split(scores, packing.starts[1:].tolist())

    def save(self, directory: Path) -> None:
        layout, weights = (directory / name for name in NETWORK_FILES)
        save_weights(self, weights)
        write_json(layout, self.layout)

    @classmethod
    def load(cls, directory: Path) -> AcousticNetwork:
        layout, weights = (directory / name for name in NETWORK_FILES)
        network = build(cls, read_json(layout), layout)
        load_weights(network, weights, layout)
        return network.eval()
