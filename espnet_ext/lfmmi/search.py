"""Viterbi beam search over a decoding graph, through kaldi-decoder or k2."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import kaldi_decoder
import kaldifst
import numpy as np
from kaldifst import StdVectorFst as Fst

from espnet_ext.config import require
from espnet_ext.errors import InputError
from espnet_ext.files import read_lines
from espnet_ext.lfmmi.engines import load_engine
from espnet_ext.lfmmi.topology import compile_fst

MIN_ACTIVE = 20


@dataclass(frozen=True)
class SearchOptions:
    """A path's cost is its graph cost - acoustic score / lm_weight + word_penalty for each word."""

    lm_weight: float = 1.0
    word_penalty: float = 0.0
    beam: float = 15.0
    max_active: int = 7000

    def __post_init__(self) -> None:
        require(min(self.lm_weight, self.beam) > 0, "the LM weight and the beam must be positive")
        require(self.max_active > MIN_ACTIVE, f"max_active must be above {MIN_ACTIVE}")


class BestPath(NamedTuple):
    pdfs: list[int]  # one for each frame
    labels: list[int]
    is_complete: bool  # false if it ends in a state that is not final


def best_path(graph: Fst, scores: np.ndarray, beam: float, max_active: int) -> BestPath:
    """Search with (T, P) `scores` through a graph whose input labels are pdf + 1."""
    options = kaldi_decoder.FasterDecoderOptions(beam, max_active, MIN_ACTIVE)
    decoder = kaldi_decoder.FasterDecoder(graph, options)
    decoder.decode(kaldi_decoder.DecodableCtc(scores))
    _, inputs, outputs, _ = kaldifst.get_linear_symbol_sequence(decoder.get_best_path()[1])
    return BestPath([label - 1 for label in inputs], outputs, decoder.reached_final())


class WordDecoder:
    """Turns (T, P) scores into words, with the HCLG.fst and words.txt in `directory`."""

    def __init__(self, directory: Path, options: SearchOptions, engine: str = "native") -> None:
        self.options = options
        self.words = [line.split()[0] for _, line in read_lines(directory / "words.txt")]
        self.graph = Fst.read(str(directory / "HCLG.fst"))
        if self.graph is None:
            raise InputError(f"{directory / 'HCLG.fst'} is missing or damaged")
        if options.word_penalty:
            loops = [(0, 0, word, word, options.word_penalty) for word in range(1, len(self.words))]
            penalties = compile_fst([*loops, (0, 0)])
            self.graph = Fst(kaldifst.compose(self.graph, penalties, match_side="right"))
        self._k2_search = None
        if engine != "native":
            load_engine(engine)
            from espnet_ext.lfmmi.engines.k2_search import K2Search

            self._k2_search = K2Search(self.graph.to_str(), MIN_ACTIVE)

    def __call__(self, scores: np.ndarray, lm_weight: float | None = None) -> list[str]:
        if len(scores) == 0:
            return []
        scores = scores / np.float32(lm_weight or self.options.lm_weight)
        limits = self.options.beam, self.options.max_active
        if self._k2_search:
            labels = self._k2_search(scores, *limits)
        else:
            labels = best_path(self.graph, scores, *limits).labels
        return [self.words[label] for label in labels]
