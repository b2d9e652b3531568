"""Decoding a corpus's test sets, with the CTC and LM weights chosen on its dev set."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from espnet_ext.attention.network import AsrNetwork
from espnet_ext.config import require
from espnet_ext.data.archives import read_archive
from espnet_ext.data.parts import test_sets_in
from espnet_ext.data.tables import write_table
from espnet_ext.progress import note, with_progress
from espnet_ext.scoring.tuning import DevSample, Metric, Rates, write_choice
from espnet_ext.search.beam import BeamOptions


@dataclass(frozen=True)
class AttentionDecodeConfig:
    beam_size: int = 5
    ctc_weights: Sequence[float] = (0.3, 0.5, 0.7)
    lm_weights: Sequence[float] = (0.3, 0.6, 0.9)

    def __post_init__(self) -> None:
        require(bool(self.candidates()), "ctc_weights cannot be empty")
        require(
            min(self.lm_weights, default=-1) >= 0,
            "lm_weights must be a list of numbers, none of them negative",
        )

    def candidates(self) -> list[BeamOptions]:
        return [BeamOptions(self.beam_size, float(weight)) for weight in self.ctc_weights]


def transcribe_archive(
    network: AsrNetwork,
    features: Mapping[str, np.ndarray],
    options: BeamOptions,
    view: Callable[[np.ndarray], np.ndarray] = np.asarray,
) -> dict[str, str]:
    texts = network.transcribe(map(view, features.values()), options)
    return dict(zip(features, with_progress(texts, len(features)), strict=True))


def decode_corpus(
    network: AsrNetwork,
    data: Path,
    dump: Path,
    config: AttentionDecodeConfig,
    metric: Metric,
    output: Path,
) -> None:
    """Write <test set>/text, and search.json with the options that did best on dev."""
    dev, frames = DevSample(data), read_archive(dump / "dev/feats.scp")

    def trial(options: BeamOptions) -> tuple[Rates, BeamOptions]:
        texts = network.transcribe((frames[key] for key in dev.keys), options)
        return dev.rates([text.split() for text in texts]), options

    candidates = config.candidates() if network.model.ctc else [BeamOptions(config.beam_size)]
    if network.lm:
        candidates += [replace(x, lm_weight=w) for w in config.lm_weights for x in candidates]
    rates, best = min(map(trial, candidates), key=lambda each: each[0][metric])
    write_choice(output, asdict(best), rates, metric)
    choice = f"CTC weight {best.ctc_weight}"
    if network.lm:
        choice += f", LM weight {best.lm_weight}"
    note(f"dev {metric.upper()} {rates[metric]:.1f}% at {choice}")
    for part in test_sets_in(data):
        features = read_archive(dump / part.name / "feats.scp")
        write_table(output / part.name / "text", transcribe_archive(network, features, best))
