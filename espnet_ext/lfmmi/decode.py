"""Decoding a corpus's test sets, with the LM weight and word penalty chosen on its dev set."""

import math
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from espnet_ext.config import require
from espnet_ext.data.archives import read_archive
from espnet_ext.data.tables import read_transcripts, sample_keys, write_table
from espnet_ext.files import write_json
from espnet_ext.lfmmi.network import AcousticNetwork
from espnet_ext.lfmmi.search import SearchOptions, WordDecoder
from espnet_ext.progress import note, with_progress
from espnet_ext.scoring.error_rates import count_errors, error_rate

_MAX_TUNING_UTTERANCES = 500  # their scores stay in memory


@dataclass(frozen=True)
class DecodeConfig:
    lm_weights: Sequence[float] = (0.7, 0.85, 1.0, 1.2, 1.5)
    word_penalties: Sequence[float] = (0.0, 1.0, 2.0)
    beam: float = 15.0
    max_active: int = 7000

    def __post_init__(self) -> None:
        require(bool(self.candidates()), "lm_weights and word_penalties cannot be empty")

    def candidates(self) -> list[SearchOptions]:
        return [
            SearchOptions(weight, penalty, self.beam, self.max_active)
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
        features = read_archive(self.dump / part / "feats.scp")
        ivectors = read_archive(self.ivectors / part / "ivectors.scp") if self.ivectors else {}
        return self.network.scores(((features[k], ivectors.get(k)) for k in keys), self.corpus)


def decode_corpus(
    scorer: CorpusScorer, data: Path, graph: Path, config: DecodeConfig, engine: str, output: Path
) -> None:
    """Write <test set>/text, search.json with the chosen options, and dev_wer.json."""
    shutil.rmtree(output, ignore_errors=True)
    decoder = WordDecoder(graph, engine)
    trials = _try_on_dev(scorer, data, decoder, config.candidates())
    # Ties are common on a small dev set; they go to the options nearest the trained scale.
    best = min(trials, key=lambda o: (trials[o], abs(math.log(o.lm_weight)), abs(o.word_penalty)))
    write_json(output / "dev_wer.json", [asdict(o) | {"wer": wer} for o, wer in trials.items()])
    write_json(output / "search.json", asdict(best) | {"dev_wer": trials[best]})
    note(f"dev WER {trials[best]:.1f}% at LM weight {best.lm_weight}, penalty {best.word_penalty}")
    for part in sorted(data.glob("test*")):
        keys = list(read_transcripts(part / "text"))
        texts = (" ".join(decoder(scores, best)) for scores in scorer(part.name, keys))
        hypotheses = dict(zip(keys, with_progress(texts, len(keys)), strict=True))
        write_table(output / part.name / "text", hypotheses)


def _try_on_dev(
    scorer: CorpusScorer, data: Path, decoder: WordDecoder, candidates: list[SearchOptions]
) -> dict[SearchOptions, float]:
    transcripts = read_transcripts(data / "dev" / "text")
    keys = sample_keys(transcripts, _MAX_TUNING_UTTERANCES)
    references, scores = [transcripts[key] for key in keys], list(scorer("dev", keys))
    trials = {}
    for options in with_progress(candidates, len(candidates)):
        hypotheses = [decoder(each, options) for each in scores]
        trials[options] = error_rate(count_errors(references, hypotheses)) or 0.0
    return trials
