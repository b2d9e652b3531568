"""A small GMM-HMM that says where one phone ends and the next begins.

A network hears far around each frame, and nothing in its training ties a phone to its true place.
A Gaussian mixture sees only the frame itself, so its boundaries are where the sound changes.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from espnet_ext.alignment.state_chain import StateChain
from espnet_ext.errors import InputError
from espnet_ext.features.ubm import DiagonalGmm, moments
from espnet_ext.files import replacing
from espnet_ext.lfmmi.transcripts import SILENCE
from espnet_ext.text.lexicon import Pronunciation

BOUNDARY_FILE = "boundaries.safetensors"
STATES = 3  # of a phone
_ARRAYS = "weights", "means", "variances"


@dataclass(frozen=True, eq=False)
class BoundaryModel:
    """Phone n has the pdfs from `STATES * n` on. The first phone is silence."""

    phones: list[str]
    sample_rate: int
    weights: np.ndarray  # (P, C)
    means: np.ndarray  # (P, C, D)
    variances: np.ndarray  # (P, C, D)

    def chain_of(self, words: Sequence[Pronunciation]) -> StateChain:
        """With an optional pause around each word."""
        pause = self._pdfs([SILENCE]), True
        runs = (run for phones in words for run in ((self._pdfs(phones), False), pause))
        return StateChain.of([pause, *runs])

    def mixtures(
        self, frames: np.ndarray, pdfs: np.ndarray, shifts: np.ndarray | float = 0.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """(T, D) frames -> (T, U) log-likelihoods of the `pdfs`, and (C, T, U) shares of them.

        `shifts` (U, 1, D) are added to the means.
        """
        own = self.weights[pdfs], self.means[pdfs] + shifts, self.variances[pdfs]
        by_component = (DiagonalGmm(*(x[:, n] for x in own)) for n in range(own[0].shape[1]))
        joint = moments(frames) @ np.stack([gmm.linear_form() for gmm in by_component])
        peak = joint.max(0)
        joint -= peak
        np.exp(np.maximum(joint, -30, out=joint), out=joint)  # clear of slow denormal numbers
        total = joint.sum(0)
        joint /= total
        return peak + np.log(total), joint

    def save(self, path: Path) -> None:
        arrays = {name: np.ascontiguousarray(getattr(self, name)) for name in _ARRAYS}
        about = json.dumps({"phones": self.phones, "sample_rate": self.sample_rate})
        with replacing(path) as partial:
            partial.write_bytes(save(arrays, {"about": about}))

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with safe_open(path, "numpy") as file:
                arrays = {name: file.get_tensor(name) for name in _ARRAYS}
                return cls(**json.loads(file.metadata()["about"]), **arrays)
        except SafetensorError as error:
            raise InputError(f"{path} is damaged: {error}") from None

    def _pdfs(self, phones: Sequence[str]) -> list[int]:
        return [STATES * self._numbers[x] + state for x in phones for state in range(STATES)]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {phone: number for number, phone in enumerate(self.phones)}
