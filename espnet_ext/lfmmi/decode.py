"""Decoding a corpus's test sets, with the weights and the word penalty chosen on its dev set."""

import math
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from espnet_ext.config import require
from espnet_ext.data.archives import read_archive
from espnet_ext.data.tables import read_transcripts, sample_keys, write_table
from espnet_ext.files import write_json
from espnet_ext.lfmmi.network import AcousticNetwork, Input
from espnet_ext.lfmmi.rescoring import Rescorer, best_words
from espnet_ext.lfmmi.search import SearchOptions
from espnet_ext.progress import note, with_progress
from espnet_ext.scoring.error_rates import count_errors, error_rate

_MAX_TUNING_UTTERANCES = 500  # their scores stay in memory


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
        self, part: str, keys: Sequence[str], search: Rescorer, options: SearchOptions
    ) -> Iterator[tuple[np.ndarray, list[str]]]:
        """The scores and the words of each."""
        scored = self.network.with_scores(self._inputs(part, keys), self.corpus)
        for frames, scores in with_progress(scored, len(keys)):
            yield scores, search(frames, scores, options)


def decode_corpus(
    scorer: CorpusScorer, search: Rescorer, data: Path, config: DecodeConfig, output: Path
) -> None:
    """Write <test set>/text, search.json with the chosen options, and dev_wer.json."""
    shutil.rmtree(output, ignore_errors=True)
    trials = _try_on_dev(scorer, search, read_transcripts(data / "dev/text"), config)
    best = _best(trials)
    write_json(output / "dev_wer.json", [asdict(o) | {"wer": wer} for o, wer in trials.items()])
    write_json(output / "search.json", asdict(best) | {"dev_wer": trials[best]})
    note(
        f"dev WER {trials[best]:.1f}% at LM weight {best.lm_weight}, penalty {best.word_penalty}"
        + f", rescoring weight {best.rescore_weight}" * search.has_judge
    )
    for part in sorted(data.glob("test*")):
        keys = list(read_transcripts(part / "text"))
        texts = (" ".join(words) for _, words in scorer.decode(part.name, keys, search, best))
        write_table(output / part.name / "text", dict(zip(keys, texts, strict=True)))


def _try_on_dev(
    scorer: CorpusScorer, search: Rescorer, transcripts: dict[str, list[str]], config: DecodeConfig
) -> dict[SearchOptions, float]:
    """Rescoring is slow, so it is tried only with the word penalty of the best plain search."""
    keys = sample_keys(transcripts, _MAX_TUNING_UTTERANCES)
    references, scores = [transcripts[key] for key in keys], list(scorer("dev", keys))

    def wer(hypotheses: list[list[str]]) -> float:
        return error_rate(count_errors(references, hypotheses)) or 0.0

    candidates = config.candidates()
    trials = {
        options: wer([search.decoder(each, options) for each in scores])
        for options in with_progress(candidates, len(candidates))
    }
    plain, features = _best(trials), scorer.features("dev")
    for lm_weight in config.rescore_lm_weights if search.has_judge else ():
        options = replace(plain, lm_weight=lm_weight)
        inputs = with_progress(zip(keys, scores, strict=True), len(keys))
        lists = [search.candidates(features[key], own, options) for key, own in inputs]
        for weight in config.rescore_weights:
            found = [best_words(each, weight) for each in lists]
            trials[replace(options, rescore_weight=weight)] = wer(found)
    return trials


def _best(trials: dict[SearchOptions, float]) -> SearchOptions:
    """Ties are common on a small dev set; they go to the options nearest the trained scale."""
    return min(trials, key=lambda o: (trials[o], abs(math.log(o.lm_weight)), abs(o.word_penalty)))
