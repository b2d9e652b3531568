"""i-vectors (Dehak et al., 2011), with the front end and posterior scaling of Kaldi's recipes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file, save

from espnet_ext.features.blas import on_one_blas_thread
from espnet_ext.features.ubm import DiagonalGmm, moments
from espnet_ext.files import replacing

IVECTOR_FILE = "ivector.safetensors"
_SPLICE = 3
_TOP_GAUSSIANS = 5
_POSTERIOR_SCALE = 0.1  # frames are far from independent
_MAX_COUNT = 100.0  # as Kaldi's --max-count: a long recording must not look unlike any in training
_BLOCK_FRAMES = 4096


class Statistics(NamedTuple):
    counts: np.ndarray  # (C,) or (U, C)
    offsets: np.ndarray  # (C * D,) or (U, C * D): from each mean, in standard deviations


def stack(statistics: Sequence[Statistics]) -> Statistics:
    return Statistics(*(np.stack(column) for column in zip(*statistics, strict=True)))


def splice(filterbanks: np.ndarray, times: np.ndarray) -> np.ndarray:
    """(T, M) -> (len(times), 7M). Kaldi splices MFCCs, but a PCA undoes their rotation anyway."""
    rows = np.clip(times[:, None] + np.arange(-_SPLICE, _SPLICE + 1), 0, len(filterbanks) - 1)
    return filterbanks[rows].reshape(len(times), (2 * _SPLICE + 1) * filterbanks.shape[1])


@dataclass(frozen=True)
class IvectorExtractor:
    centre: np.ndarray  # (7M,) of spliced filterbanks
    projection: np.ndarray  # (7M, D), whitening
    weights: np.ndarray  # (C,)
    means: np.ndarray  # (C, D)
    variances: np.ndarray  # (C, D)
    variability: np.ndarray  # (C, D, R), in standard deviations

    @on_one_blas_thread
    def __call__(self, utterances: Iterable[np.ndarray]) -> np.ndarray:
        """The (R,) i-vector of one utterance, or of several by one speaker."""
        return self.extract(stack([self.statistics(utterances)]))[0]

    def statistics(self, utterances: Iterable[np.ndarray]) -> Statistics:
        """Each utterance is (T, size) features whose first M columns are filterbanks."""
        bins = len(self.centre) // (2 * _SPLICE + 1)
        counts, sums = np.zeros_like(self.weights), np.zeros_like(self.means)
        for features in utterances:
            for start in range(0, len(features), _BLOCK_FRAMES):
                times = np.arange(start, min(start + _BLOCK_FRAMES, len(features)))
                frames = (splice(features[:, :bins], times) - self.centre) @ self.projection
                posteriors = self._posteriors(frames)
                counts += posteriors.sum(0)
                sums += posteriors.T @ frames
        scale = min(_POSTERIOR_SCALE, _MAX_COUNT / max(float(counts.sum()), 1.0))
        offsets = (sums - counts[:, None] * self.means) / np.sqrt(self.variances)
        return Statistics(scale * counts, scale * offsets.ravel())

    def natural_parameters(self, statistics: Statistics) -> tuple[np.ndarray, np.ndarray]:
        """(U, R, R) precisions and (U, R) linear terms of the i-vectors' Gaussian posteriors."""
        size = self.variability.shape[2]
        precisions = (statistics.counts @ self._grams).reshape(-1, size, size)
        precisions += np.eye(size, dtype=np.float32)
        return precisions, statistics.offsets @ self.variability.reshape(-1, size)

    def extract(self, statistics: Statistics) -> np.ndarray:
        """(U, R) posterior means."""
        precisions, linear = self.natural_parameters(statistics)
        return np.linalg.solve(precisions, linear[..., None])[..., 0]

    def _posteriors(self, frames: np.ndarray) -> np.ndarray:
        joint = moments(frames) @ self._linear_form
        rows = np.arange(len(frames))
        best, scores = [], []
        for _ in range(min(_TOP_GAUSSIANS, joint.shape[1])):  # several argmax beat one partition
            best.append(joint.argmax(1))
            scores.append(joint[rows, best[-1]])
            joint[rows, best[-1]] = -np.inf
        shares = np.exp(np.array(scores) - scores[0])
        joint[:] = 0
        joint[rows, np.array(best)] = shares / shares.sum(0)
        return joint

    @cached_property
    def _linear_form(self) -> np.ndarray:
        return DiagonalGmm(self.weights, self.means, self.variances).linear_form()

    @cached_property
    def _grams(self) -> np.ndarray:
        grams = self.variability.transpose(0, 2, 1) @ self.variability
        return grams.reshape(len(grams), -1)

    def save(self, path: Path) -> None:
        arrays = {name: getattr(self, name) for name in self.__dataclass_fields__}
        with replacing(path) as partial:
            partial.write_bytes(save({k: np.ascontiguousarray(v) for k, v in arrays.items()}))

    @classmethod
    def load(cls, path: Path) -> IvectorExtractor:
        return cls(**load_file(path))
