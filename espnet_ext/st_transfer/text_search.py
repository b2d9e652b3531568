"""N-best translations from any encoder and decoder, by the batched beam search."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from espnet_ext.attention.batches import by_length, padded
from espnet_ext.search.beam import BeamOptions, beam_search
from espnet_ext.st_transfer.nbest import Label


@dataclass
class TextSearch:
    """`encode` turns (B, L) tokens and their lengths into the memory and its lengths."""

    encode: Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]
    decoder: Any
    to_text: Callable[[list[int]], Any]
    padding: int
    eos: int
    device: torch.device

    @torch.no_grad()
    def __call__(self, sentences: Sequence[list[int]], beam_size: int) -> list[list[Label]]:
        results: list[list[Label]] = [[] for _ in sentences]
        options = BeamOptions(beam_size, nbest=beam_size)
        for batch in by_length(
            list(map(len, sentences)), self.device, cpu_frames=1000, gpu_frames=4000
        ):
            tokens = [torch.tensor(sentences[index]) for index in batch]
            memory, lengths = self.encode(*padded(tokens, self.device, self.padding))
            lengths = lengths.to(self.device)
            found = beam_search(
                self.decoder, memory, lengths, self.eos, options, None, 2 * lengths + 10
            )
            for index, own in zip(batch, found, strict=True):
                labels = (Label(x.score / (len(x.tokens) + 1), self.to_text(x.tokens)) for x in own)
                results[index] = sorted(labels, reverse=True)
        return results
