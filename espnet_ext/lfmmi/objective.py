"""The LF-MMI objective with Kaldi's three regularisers (Povey et al., 2016)."""

from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor

from espnet_ext.config import require
from espnet_ext.lfmmi.engines import load_engine
from espnet_ext.lfmmi.engines.batch import GraphTables, Scores
from espnet_ext.lfmmi.graph import Graph
from espnet_ext.nets.packing import Packing


class Terms(NamedTuple):
    """Sums over the frames of the utterances that fit their numerators."""

    loss: Tensor
    mmi: Tensor  # log p(transcript | speech), at most 0
    xent: Tensor
    frames: Tensor
    impossible: Tensor  # how many utterances did not fit


@dataclass(frozen=True)
class Objective:
    engine: str = "native"
    leaky_hmm: float = 0.1
    xent_weight: float = 0.1
    output_l2: float = 5e-5
    consistency_weight: float = 0.0

    def __post_init__(self) -> None:
        require(0 <= self.leaky_hmm <= 1, "leaky_hmm must be from 0 to 1")
        weights = self.xent_weight, self.output_l2, self.consistency_weight
        require(min(weights) >= 0, "weights cannot be negative")
        load_engine(self.engine)

    def __call__(
        self,
        scores: Tensor,
        xent_logits: Tensor,
        packing: Packing,
        numerators: GraphTables,
        den_graph: Graph,
    ) -> Terms:
        """`scores` and `xent_logits` are (N, P), laid out as `packing` says."""
        engine = load_engine(self.engine)
        scores, xent_logits = scores.float(), xent_logits.float()  # also under mixed precision
        batch = Scores(scores.detach(), packing.starts.cpu(), packing.lengths.cpu())
        num = engine.own_graphs(numerators, batch)
        den = engine.shared_graph(den_graph, batch, self.leaky_hmm)
        possible = ~num.log_likelihood.isneginf()
        counted = possible[packing.owner, None]
        mmi = (num.log_likelihood - den.log_likelihood).where(possible, 0.0).sum().float()
        # Its value is discarded; its gradient is that of -mmi.
        linear = (scores * (den.occupancy - num.occupancy).where(counted, 0.0)).sum()
        xent = (num.occupancy * xent_logits.log_softmax(1)).sum()
        l2 = 0.5 * (scores.square().sum(1, keepdim=True) * counted).sum()
        loss = linear - linear.detach() - mmi - self.xent_weight * xent + self.output_l2 * l2
        return Terms(loss, mmi, xent.detach(), counted.sum(), (~possible).sum())

    def disagreement(self, xent_logits: Tensor) -> Tensor:
        """Each half of the (N, P) rows is one view, and learns from the other (as in CR-CTC)."""
        own = xent_logits.float().log_softmax(1)
        other = own.detach().roll(len(own) // 2, 0)
        return self.consistency_weight * (other.exp() * (other - own)).sum()
