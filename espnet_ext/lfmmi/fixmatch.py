"""LF-MMI on untranscribed speech, whose labels are renewed at every update.

A teacher decodes the plain speech, and the student learns those units from the augmented speech.
That is momentum pseudo-labelling (Higuchi et al., 2021). The teacher searches the denominator
graph, as a word LM of little text would pull new words towards known ones.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from espnet_ext.config import require
from espnet_ext.lfmmi.graph import FINAL
from espnet_ext.lfmmi.model import LfmmiModel
from espnet_ext.lfmmi.unit_search import UnitSearch
from espnet_ext.training.teacher import follow_student

_BEAM, _MAX_ACTIVE = 12.0, 2000


@dataclass(frozen=True)
class TeacherConfig:
    """`fixmatch_conf`. docs/combining.md explains each key."""

    weight: float = 1.0
    unlabelled_ratio: float = 2.0
    ema_decay: float = 0.998
    lm_weight: float = 0.8

    def __post_init__(self) -> None:
        require(0 <= self.ema_decay < 1, "ema_decay must be at least 0 and below 1")
        require(
            min(self.weight, self.unlabelled_ratio, self.lm_weight) > 0,
            "weight, unlabelled_ratio and lm_weight must be positive",
        )


def numerator_of(units: Sequence[int]) -> Tensor:
    """The `Graph.table` in which each unit, in turn, takes one frame or more."""
    rows = [(len(units), len(units), FINAL, 0)]
    for state, unit in enumerate(units):
        rows += [(state, state + 1, 2 * unit, 0), (state + 1, state + 1, 2 * unit + 1, 0)]
    return torch.tensor(rows, dtype=torch.float32)


class TaughtModel(LfmmiModel):
    """For one corpus. Both of its losses are means over frames."""

    def start_teacher(self, config: TeacherConfig) -> None:
        """The teacher starts as a copy of the network, so call this after any weight transfer."""
        self.config, self._search = config, UnitSearch(self.den_graphs[0], _BEAM, _MAX_ACTIVE)
        self.teacher = copy.deepcopy(self.network).requires_grad_(False)

    def update_teacher(self) -> None:
        follow_student(self.teacher, self.network, self.config.ema_decay)

    def forward(  # type: ignore[override]
        self,
        unlabelled: Tensor | None = None,
        unlabelled_lengths: Tensor | None = None,
        unlabelled_ivector: Tensor | None = None,
        **labelled: Any,
    ) -> tuple[Tensor, dict[str, Tensor], Tensor]:
        """`unlabelled` are (U, T, D) features, and `labelled` the inputs of `LfmmiModel`."""
        loss, stats, weight = super().forward(**labelled)
        if unlabelled is None or unlabelled_lengths is None:
            return loss, stats, weight
        tables = self._numerators(unlabelled, unlabelled_lengths, unlabelled_ivector)
        sizes = unlabelled_lengths.new_tensor([len(table) for table in tables])
        numerators = pad_sequence(tables, batch_first=True).to(unlabelled.device)
        corpus = torch.zeros_like(sizes)[:, None]
        extra, own, _ = super().forward(
            unlabelled, unlabelled_lengths, numerators, sizes, corpus, unlabelled_ivector
        )
        return loss + self.config.weight * extra, stats | {"xent_unlabelled": own["xent"]}, weight

    @torch.no_grad()
    def _numerators(self, speech: Tensor, lengths: Tensor, ivector: Tensor | None) -> list[Tensor]:
        teacher = self.teacher.eval()
        frames, packing = teacher.encode(*self.packed(speech, lengths, ivector))
        head = teacher.head(teacher.corpora[0])
        scores = head.output(head(frames, packing)).float().cpu() / self.config.lm_weight
        found = (self._search(own.numpy()) for own in scores.split(packing.lengths.tolist()))
        return [numerator_of(units.tolist()) for units, _ in found]
