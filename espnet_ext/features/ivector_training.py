"""Training an i-vector extractor by EM, and dumping i-vectors for a corpus."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from espnet_ext.config import require
from espnet_ext.data.archives import read_archive, write_archive
from espnet_ext.data.parts import parts_in
from espnet_ext.data.tables import read_table
from espnet_ext.features.ivector import IvectorExtractor, Statistics, splice, stack
from espnet_ext.features.registry import read_features
from espnet_ext.features.ubm import train_gmm
from espnet_ext.progress import with_progress

_TRAINING_GROUP = 2  # utterances; more would let the network learn the training speakers
_BATCH = 256
Group = tuple[Mapping[str, np.ndarray], list[str]]  # an archive, and keys of one speaker


@dataclass(frozen=True)
class IvectorConfig:
    """`max_frames` and `max_groups` bound the samples that the UBM and the matrix are fitted to."""

    size: int = 100
    gaussians: int = 512
    feature_size: int = 40
    ubm_iterations: int = 12
    iterations: int = 5
    max_frames: int = 150_000
    max_groups: int = 4000

    def __post_init__(self) -> None:
        require(min(vars(self).values()) > 0, "all i-vector settings must be positive")


def train_extractor(dumps: Sequence[Path], config: IvectorConfig) -> IvectorExtractor:
    """Fit to the training features of all `dumps`."""
    random = np.random.default_rng(0)
    everything = [group for dump in dumps for group in _groups(dump / "train_sp", _TRAINING_GROUP)]
    groups = [everything[i] for i in random.permutation(len(everything))[: config.max_groups]]
    bins = read_features(dumps[0]).num_bins
    frames = _sample_frames(groups, bins, config.max_frames, random)
    require(len(frames) >= 10 * config.gaussians, "too little speech for so many gaussians")
    centre = frames.mean(0)
    frames -= centre
    variances, axes = np.linalg.eigh(frames.T @ frames / len(frames))
    kept = slice(-config.feature_size, None)
    projection = axes[:, kept] / np.sqrt(np.maximum(variances[kept], 1e-6))
    gmm = train_gmm(frames @ projection, config.gaussians, config.ubm_iterations, random)
    variability = 0.1 * random.standard_normal((*gmm.means.shape, config.size))
    arrays = (centre, projection, *gmm, variability)
    extractor = IvectorExtractor(*(array.astype(np.float32) for array in arrays))
    batches = [batch for _, batch in _batched_statistics(extractor, groups)]
    for _ in with_progress(range(config.iterations), config.iterations):
        extractor = replace(extractor, variability=reestimate(extractor, batches))
    return extractor


def reestimate(extractor: IvectorExtractor, batches: Sequence[Statistics]) -> np.ndarray:
    """One EM step for the total-variability matrix."""
    components, dimension, size = extractor.variability.shape
    weighted = np.zeros((components, size * size), np.float32)
    cross = np.zeros((components * dimension, size), np.float32)
    prior = np.zeros((size, size))
    for batch in batches:
        precisions, linear = extractor.natural_parameters(batch)
        second_moments = np.linalg.inv(precisions)
        means = (second_moments @ linear[..., None])[..., 0]
        second_moments += means[:, :, None] * means[:, None, :]
        weighted += batch.counts.T @ second_moments.reshape(len(means), -1)
        cross += batch.offsets.T @ means
        prior += second_moments.sum(0)
    regular = weighted.reshape(-1, size, size) + 1e-4 * np.eye(size)  # a Gaussian may be unused
    solved = np.linalg.solve(regular, cross.reshape(components, dimension, size).transpose(0, 2, 1))
    # Minimum divergence: absorbing the i-vectors' covariance makes EM converge in a few steps.
    whitening = np.linalg.cholesky(prior / sum(len(batch.counts) for batch in batches))
    return (solved.transpose(0, 2, 1) @ whitening).astype(np.float32)


def dump_ivectors(extractor: IvectorExtractor, dump: Path, output: Path, per_speaker: bool) -> None:
    """`per_speaker` pools each speaker's utterances outside training, as Kaldi does."""
    for part in parts_in(dump):
        most = _TRAINING_GROUP if part.name == "train_sp" else None if per_speaker else 1
        ivectors = {}
        for groups, batch in _batched_statistics(extractor, _groups(part, most)):
            for (_, keys), ivector in zip(groups, extractor.extract(batch), strict=True):
                ivectors.update(dict.fromkeys(keys, ivector))
        write_archive(output / part.name / "ivectors.scp", sorted(ivectors.items()))


def _groups(part: Path, most: int | None) -> list[Group]:
    archive = read_archive(part / "feats.scp")
    by_speaker = defaultdict(list)
    for key, speaker in read_table(part / "utt2spk").items():
        by_speaker[speaker].append(key)
    return [
        (archive, keys[start : start + (most or len(keys))])
        for keys in by_speaker.values()
        for start in range(0, len(keys), most or len(keys))
    ]


def _batched_statistics(
    extractor: IvectorExtractor, groups: Sequence[Group]
) -> Iterator[tuple[Sequence[Group], Statistics]]:
    each = (
        extractor.statistics(archive[key] for key in keys)
        for archive, keys in with_progress(groups, len(groups))
    )
    for start in range(0, len(groups), _BATCH):
        yield groups[start : start + _BATCH], stack(list(itertools.islice(each, _BATCH)))


def _sample_frames(
    groups: Sequence[Group], bins: int, most: int, random: np.random.Generator
) -> np.ndarray:
    quota = -(-most // sum(len(keys) for _, keys in groups))
    utterances = (archive[key][:, :bins] for archive, keys in groups for key in keys)
    return np.concatenate([splice(x, random.permutation(len(x))[:quota]) for x in utterances])
