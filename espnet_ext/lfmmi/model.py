"""The ESPnet model that trains an acoustic network with LF-MMI on one corpus or several."""

from collections.abc import Sequence
from typing import Any

import torch
from espnet2.asr.specaug.abs_specaug import AbsSpecAug
from espnet2.train.abs_espnet_model import AbsESPnetModel
from torch import Tensor

from espnet_ext.lfmmi.engines.batch import GraphTables
from espnet_ext.lfmmi.graph import Graph
from espnet_ext.lfmmi.network import AcousticNetwork
from espnet_ext.lfmmi.objective import Objective, Terms
from espnet_ext.nets.packing import Packing


class LfmmiModel(AbsESPnetModel):
    """A batch mixes the corpora, so the shared batch norms see the same mixture at every update.

    `den_graphs` and `weights` follow the order of `network.corpora`, unless all share one head.
    """

    def __init__(
        self,
        network: AcousticNetwork,
        den_graphs: Sequence[Graph],
        weights: Sequence[float],
        objective: Objective,
        specaug: AbsSpecAug | None,
    ) -> None:
        super().__init__()
        self.network, self.specaug = network, specaug
        self.den_graphs, self.weights, self.objective = den_graphs, weights, objective
        self.lr_factors: dict[Tensor, float] = {}  # for parameters that learn more slowly

    def forward(
        self,
        speech: Tensor,
        speech_lengths: Tensor,
        numerator: Tensor,
        numerator_lengths: Tensor,
        corpus: Tensor,
        ivector: Tensor | None = None,
        **_: Any,
    ) -> tuple[Tensor, dict[str, Tensor], Tensor]:
        """Return the loss for each output frame, statistics, and the number of those frames.

        Args:
            speech: (B, T, D) features.
            numerator: (B, R, 4) padded `Graph.table`s.
            corpus: (B, 1) indices into `network.corpora`.
            ivector: (B, I).
        """
        if self.training and self.specaug is not None:
            speech, speech_lengths = self.specaug(speech, speech_lengths, self._views())
            numerator, numerator_lengths, corpus = map(
                self._for_each_view, (numerator, numerator_lengths, corpus)
            )
            ivector = None if ivector is None else self._for_each_view(ivector)
        frames, packing = self.network.encode(*self.packed(speech, speech_lengths, ivector))
        terms = {}
        for index in corpus.unique().tolist():
            chosen = corpus[:, 0] == index
            numerators = GraphTables(numerator[chosen], numerator_lengths[chosen])
            own = (frames, packing) if len(self.weights) == 1 else _select(frames, packing, chosen)
            terms[index] = self._corpus_terms(index, *own, numerators)

        total = Terms(*(torch.stack(column).sum() for column in zip(*terms.values(), strict=True)))
        count = total.frames.clamp(min=1)
        loss = torch.stack([self.weights[i] * each.loss for i, each in terms.items()]).sum() / count
        stats = {
            "loss": loss.detach(),
            "mmi": total.mmi / count,
            "xent": total.xent / count,
            "impossible": total.impossible.float(),
        }
        return loss, {name: value.view(1) for name, value in stats.items()}, count.view(1)

    @staticmethod
    def packed(speech: Tensor, lengths: Tensor, ivector: Tensor | None) -> tuple[Tensor, Packing]:
        """As the network takes them."""
        packing = Packing(lengths)
        frames = packing.pack(speech)
        if ivector is not None:
            frames = torch.cat([frames, ivector[packing.owner]], 1)
        return frames, packing

    def _views(self) -> int:
        return 2 if self.training and self.objective.consistency_weight else 1

    def _for_each_view(self, tensor: Tensor) -> Tensor:
        return torch.cat([tensor] * self._views())

    def _corpus_terms(
        self, index: int, frames: Tensor, packing: Packing, numerators: GraphTables
    ) -> Terms:
        names = self.network.corpora
        head = self.network.head(names[index] if len(names) > 1 else names[0])
        hidden = head(frames, packing)
        scores, xent_logits = head.output(hidden), head.xent_output(hidden)
        terms = self.objective(scores, xent_logits, packing, numerators, self.den_graphs[index])
        if self._views() == 1:
            return terms
        return terms._replace(loss=terms.loss + self.objective.disagreement(xent_logits))

    def collect_feats(self, speech: Tensor, speech_lengths: Tensor, **_: Any) -> dict[str, Tensor]:
        return {"feats": speech, "feats_lengths": speech_lengths}


def _select(frames: Tensor, packing: Packing, chosen: Tensor) -> tuple[Tensor, Packing]:
    rows = chosen[packing.owner].nonzero()[:, 0]
    return frames.index_select(0, rows), Packing(packing.lengths[chosen])
