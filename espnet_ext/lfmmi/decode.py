"""Decoding a corpus's test sets, with the weights and the word penalty chosen on its dev set."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from espnet_ext.config import require
from espnet_ext.data.archives import read_archive
from espnet_ext.data.parts import test_sets_in
from espnet_ext.data.tables import read_transcripts, write_table
from espnet_ext.files import write_json
from espnet_ext.lfmmi.network import AcousticNetwork, Input
from espnet_ext.lfmmi.rescoring import ChainDecoder, best_words
from espnet_ext.lfmmi.search import SearchOptions
from espnet_ext.lfmmi.word_cues import ChainCues
from espnet_ext.progress import note, with_progress
from espnet_ext.scoring.tuning import DevSample, Metric, Rates, write_choice


@dataclass(frozen=True)
class DecodeConfig:
    lm_weights: Sequence[float] = (0.7, 0.85, 1.0, 1.2, 1.5)
    word_penalties: Sequence[float] = (0.0, 1.0, 2.0)
    beam: float = 15.0
    max_active: int = 7000
    nbest: int = 50
    rescore_lm_weights: Sequence[float] = (1.0, 2.0)
    rescore_weights: Sequence[float] = (0.5, 1.0, 1.5, 2.0)

    def __post_init__(self) -> None:
        require(bool(self.candidates()), "lm_weights and word_penalties cannot be empty")
        weights = *self.rescore_lm_weights, *self.rescore_weights
        require(min(weights, default=1) > 0, "the weights for rescoring must be above 0")

    def candidates(self) -> list[SearchOptions]:
        return [
            SearchOptions(weight, penalty, self.beam, self.max_active, self.nbest)
            for penalty in self.word_penalties
            for weight in self.lm_weights
        ]


@dataclass(frozen=True)
class CorpusScorer:
    """The network's scores for the dumped parts of one corpus."""

    network: AcousticNetwork
    corpus: str
    dump: Path
    ivectors: Path | None

    def __call__(self, part: str, keys: Sequence[str]) -> Iterator[np.ndarray]:
        return self.network.scores(self._inputs(part, keys), self.corpus)

    def _inputs(self, part: str, keys: Sequence[str]) -> Iterator[Input]:
        features = self.features(part)
        ivectors = read_archive(self.ivectors / part / "ivectors.scp") if self.ivectors else {}
        return ((features[key], ivectors.get(key)) for key in keys)

    def features(self, part: str) -> Mapping[str, np.ndarray]:
        return read_archive(self.dump / part / "feats.scp")

    def decode(
        self, part: str, keys: Sequence[str], search: ChainDecoder, options: SearchOptions
    ) -> Iterator[tuple[np.ndarray, list[str]]]:
        """The scores and the words of each."""
        scored = self.network.with_scores(self._inputs(part, keys), self.corpus)
        for frames, scores in with_progress(scored, len(keys)):
            yield scores, search(frames, scores, options)


def decode_corpus(
    scorer: CorpusScorer,
    search: ChainDecoder,
    cues: ChainCues,
    data: Path,
    config: DecodeConfig,
    metric: Metric,
    output: Path,
) -> None:
    """Write <test set>/text, search.json with the chosen options, and dev_wer.json."""
    dev = DevSample(data)
    trials = _try_on_dev(scorer, search, dev, config, metric)
    best = _best(trials, metric)
    write_json(output / "dev_wer.json", [asdict(each) | rates for each, rates in trials.items()])
    cued = [cues(*found, best) for found in scorer.decode("dev", dev.keys, search, best)]
    write_choice(output, asdict(best), trials[best], metric, dev.calibration(cued))
    choice = f"LM weight {best.lm_weight}, penalty {best.word_penalty}"
    if search.can_rescore:
        choice += f", rescoring weight {best.rescore_weight}"
    note(f"dev {metric.upper()} {trials[best][metric]:.1f}% at {choice}")
    for part in test_sets_in(data):
        keys = list(read_transcripts(part / "text"))
        texts = (" ".join(words) for _, words in scorer.decode(part.name, keys, search, best))
        write_table(output / part.name / "text", dict(zip(keys, texts, strict=True)))


def _try_on_dev(
    scorer: CorpusScorer, search: ChainDecoder, dev: DevSample, config: DecodeConfig, metric: Metric
) -> dict[SearchOptions, Rates]:
    """Rescoring is slow, so it is tried only with the word penalty of the best plain search."""
    scores, candidates = list(scorer("dev", dev.keys)), config.candidates()
    trials = {
        options: dev.rates([search.decoder(each, options) for each in scores])
        for options in with_progress(candidates, len(candidates))
    }
    plain, features = _best(trials, metric), scorer.features("dev")
    for lm_weight in config.rescore_lm_weights if search.can_rescore else ():
        options = replace(plain, lm_weight=lm_weight)
        inputs = with_progress(zip(dev.keys, scores, strict=True), len(scores))
        lists = [search.candidates(features[key], own, options) for key, own in inputs]
        for weight in config.rescore_weights:
            found = [best_words(each, weight) for each in lists]
            trials[replace(options, rescore_weight=weight)] = dev.rates(found)
    return trials


def _best(trials: dict[SearchOptions, Rates], metric: Metric) -> SearchOptions:
    """Ties are common on a small dev set. They go to the LM weight nearest 1, as in training."""

    def rank(options: SearchOptions) -> tuple[float, ...]:
        return trials[options][metric], abs(math.log(options.lm_weight)), abs(options.word_penalty)

    return min(trials, key=rank)
