"""Decoding a corpus's test sets, with the CTC and LM weights chosen on its dev set."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from espnet_ext.attention.network import AsrNetwork
from espnet_ext.attention.word_times import cued_words
from espnet_ext.config import require
from espnet_ext.data.archives import read_archive
from espnet_ext.data.parts import test_sets_in
from espnet_ext.data.tables import write_table
from espnet_ext.progress import note, with_progress
from espnet_ext.scoring.tuning import MAX_DEV_UTTERANCES, DevSample, Metric, Rates, write_choice
from espnet_ext.search.beam import BeamOptions

# With so many times the errors of a lower CTC weight, higher ones are not tried. A CTC branch
# that has learnt little makes the search not only wrong but slow.
_HOPELESS = 1.5


@dataclass(frozen=True)
class AttentionDecodeConfig:
    beam_size: int = 5
    ctc_weights: Sequence[float] = (0.3, 0.5, 0.7)
    lm_weights: Sequence[float] = (0.3, 0.6, 0.9)
    tuning_utterances: int = MAX_DEV_UTTERANCES
    max_lm_oov_rate: float = 100
    least_gain: float = 0.0  # in standard errors, by which a higher CTC weight must win

    def __post_init__(self) -> None:
        require(bool(self.candidates()), "ctc_weights cannot be empty")
        require(self.least_gain >= 0, "least_gain cannot be negative")
        require(self.tuning_utterances > 0, "tuning_utterances must be above 0")
        require(
            min(self.lm_weights, default=-1) >= 0,
            "lm_weights must be a list of numbers, none of them negative",
        )

    def candidates(self) -> list[BeamOptions]:
        return [BeamOptions(self.beam_size, float(x)) for x in sorted(self.ctc_weights)]


def transcribe_archive(
    network: AsrNetwork,
    features: Mapping[str, np.ndarray],
    options: BeamOptions,
    view: Callable[[np.ndarray], np.ndarray] = np.asarray,
    keys: Collection[str] | None = None,
) -> dict[str, str]:
    """Of the utterances `keys`, or of all."""
    keys = features if keys is None else keys
    texts = network.transcribe((view(features[key]) for key in keys), options)
    return dict(zip(keys, with_progress(texts, len(keys)), strict=True))


def chosen_search(
    rates: Mapping[BeamOptions, float], dev_tokens: int, config: AttentionDecodeConfig
) -> BeamOptions:
    """The lowest error rate, unless a lower CTC weight is as good but for chance."""
    best = min(rates, key=lambda options: (rates[options], options.lm_weight))
    standard_error = math.sqrt(100 * rates[best] / max(dev_tokens, 1))
    as_good = [x for x in rates if rates[x] < rates[best] + config.least_gain * standard_error]
    return min(as_good, key=lambda x: (x.ctc_weight, rates[x], x.lm_weight), default=best)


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
    as_transcript = network.tokenizer.as_transcript

    few, found = DevSample(data, config.tuning_utterances), {}

    def trial(options: BeamOptions) -> Rates:
        texts = network.transcribe((frames[key] for key in few.keys), options)
        return few.rates([as_transcript(text).split() for text in texts])

    lm_weights = config.lm_weights if network.lm else ()
    if network.lm and (rate := dev.oov_rate(network.lm.words)) > config.max_lm_oov_rate:
        note(f"the word LM lacks {rate:.0f}% of the dev words, and is not used; see --lm-text")
        lm_weights = ()
    for plain in config.candidates() if network.model.ctc else [BeamOptions(config.beam_size)]:
        found[plain] = trial(plain)
        if found[plain][metric] > _HOPELESS * min(each[metric] for each in found.values()):
            break
        for weight in lm_weights:
            fused = replace(plain, lm_weight=weight)
            found[fused] = trial(fused)
    best = chosen_search(
        {each: own[metric] for each, own in found.items()}, few.size(metric), config
    )
    vocabulary = network.lm.words if network.lm else ()
    texts, words = [], []
    for pieces in network.search((frames[key] for key in dev.keys), best):
        texts.append(as_transcript(network.text_of(pieces)).split())
        words.append(cued_words(network, pieces, vocabulary))
    rates = dev.rates(texts)  # on the utterances that all systems are compared on
    write_choice(output, asdict(best), rates, metric, dev.calibration(words, as_transcript))
    choice = f"CTC weight {best.ctc_weight}"
    if network.lm:
        choice += f", LM weight {best.lm_weight}"
    note(f"dev {metric.upper()} {rates[metric]:.1f}% at {choice}")
    for part in test_sets_in(data):
        features = read_archive(dump / part.name / "feats.scp")
        heard = transcribe_archive(network, features, best)
        write_table(output / part.name / "text", {k: as_transcript(v) for k, v in heard.items()})
