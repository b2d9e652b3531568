"""Decoding a corpus's test sets, with the CTC and LM weights chosen on its dev set."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from espnet_ext.attention.network import AsrNetwork
from espnet_ext.config import require
from espnet_ext.data.archives import read_archive
from espnet_ext.data.tables import read_transcripts, sample_keys, write_table
from espnet_ext.files import write_json
from espnet_ext.progress import note, with_progress
from espnet_ext.scoring.error_rates import Score, error_rate
from espnet_ext.search.beam import BeamOptions

_MAX_TUNING_UTTERANCES = 500


@dataclass(frozen=True)
class AttentionDecodeConfig:
    beam_size: int = 5
    ctc_weights: Sequence[float] = (0.3, 0.5, 0.7)
    lm_weights: Sequence[float] = (0.3, 0.6, 0.9)

    def __post_init__(self) -> None:
        require(bool(self.candidates()), "ctc_weights cannot be empty")
        require(min(self.lm_weights, default=-1) >= 0, "lm_weights must be numbers from 0 on")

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
    network: AsrNetwork, data: Path, dump: Path, config: AttentionDecodeConfig, output: Path
) -> None:
    """Write <test set>/text, and search.json with the options of the lowest dev CER."""
    shutil.rmtree(output, ignore_errors=True)
    references, dev = read_transcripts(data / "dev/text"), read_archive(dump / "dev/feats.scp")
    keys = sample_keys(references, _MAX_TUNING_UTTERANCES)

    def trial(options: BeamOptions) -> tuple[float, float | None, BeamOptions]:
        texts = network.transcribe((dev[key] for key in keys), options)
        score = Score.of_words(keys, [references[k] for k in keys], [t.split() for t in texts])
        return error_rate(score.characters) or 0.0, error_rate(score.words), options

    candidates = config.candidates() if network.model.ctc else [BeamOptions(config.beam_size)]
    if network.lm:
        candidates += [replace(x, lm_weight=w) for w in config.lm_weights for x in candidates]
    cer, wer, best = min(map(trial, candidates), key=lambda each: each[0])
    write_json(output / "search.json", asdict(best) | {"dev_wer": wer, "dev_cer": cer})
    note(
        f"dev CER {cer:.1f}% at CTC weight {best.ctc_weight}"
        + f", LM weight {best.lm_weight}" * bool(network.lm)
    )
    for part in sorted(data.glob("test*")):
        features = read_archive(dump / part.name / "feats.scp")
        write_table(output / part.name / "text", transcribe_archive(network, features, best))
