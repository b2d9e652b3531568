"""A Gaussian mixture with diagonal covariances, trained by EM."""

from typing import NamedTuple

import numpy as np

_BLOCK_FRAMES = 2048
_VARIANCE_FLOOR = 0.01  # of whitened features
_MIN_COUNT = 1e-3


class DiagonalGmm(NamedTuple):
    weights: np.ndarray  # (C,)
    means: np.ndarray  # (C, D)
    variances: np.ndarray  # (C, D)

    def linear_form(self) -> np.ndarray:
        """(2D + 1, C): `moments(x) @ this` is log p(x, component)."""
        precisions = 1 / self.variances
        norms = (np.log(2 * np.pi * self.variances) + self.means**2 * precisions).sum(1)
        rows = [(self.means * precisions).T, -0.5 * precisions.T, np.log(self.weights) - norms / 2]
        return np.vstack(rows).astype(np.float32)


def moments(frames: np.ndarray) -> np.ndarray:
    """(T, D) -> (T, 2D + 1): x, x² and 1."""
    return np.hstack([frames, frames**2, np.ones((len(frames), 1), frames.dtype)])


def em_step(gmm: DiagonalGmm, frames: np.ndarray) -> tuple[DiagonalGmm, float]:
    """Also returns the mean log-likelihood of a frame before the step."""
    form = gmm.linear_form()
    sums, log_likelihood = np.zeros(form.shape), 0.0
    for start in range(0, len(frames), _BLOCK_FRAMES):
        block = moments(frames[start : start + _BLOCK_FRAMES])
        joint = block @ form
        peak = joint.max(1, keepdims=True)
        joint -= peak
        np.exp(np.maximum(joint, -60, out=joint), out=joint)  # clear of slow denormal numbers
        total = joint.sum(1, keepdims=True)
        sums += (block / total).T @ joint
        log_likelihood += float((np.log(total) + peak).sum())
    counts = np.maximum(sums[-1], _MIN_COUNT)
    means, squares = np.hsplit(sums[:-1].T / counts[:, None], 2)
    variances = np.maximum(squares - means**2, _VARIANCE_FLOOR)
    return DiagonalGmm(counts / counts.sum(), means, variances), log_likelihood / len(frames)


def train_gmm(
    frames: np.ndarray, components: int, iterations: int, random: np.random.Generator
) -> DiagonalGmm:
    means = frames[random.choice(len(frames), components, replace=False)]
    variances = np.tile(np.maximum(frames.var(0), _VARIANCE_FLOOR), (components, 1))
    gmm = DiagonalGmm(np.full(components, 1 / components), means, variances)
    for iteration in range(iterations):
        gmm, log_likelihood = em_step(gmm, frames)
        print(f"UBM iteration {iteration + 1}: log-likelihood {log_likelihood:.3f}")
    return gmm
