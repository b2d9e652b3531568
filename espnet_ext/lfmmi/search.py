"""Finding the best words through a decoding graph, with either engine."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from kaldifst import StdVectorFst as Fst

from espnet_ext.config import require
from espnet_ext.errors import InputError
from espnet_ext.files import read_lines
from espnet_ext.lfmmi.engines import load_engine
from espnet_ext.lfmmi.search_graph import SearchGraph
from espnet_ext.lfmmi.viterbi import MIN_ACTIVE, best_path
from espnet_ext.text.spelling import joined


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


class WordDecoder:
    """Turns (T, P) scores into words, with the HCLG.fst and words.txt in `directory`."""

    def __init__(self, directory: Path, engine: str = "native") -> None:
        self.words = [line.split()[0] for _, line in read_lines(directory / "words.txt")]
        self._graph = SearchGraph.read(directory / "HCLG.fst")
        if self._graph.arcs["output"].max(initial=0) >= len(self.words):
            raise InputError(f"{directory / 'words.txt'} lacks words that HCLG.fst has")
        self._k2_search = None
        if engine != "native":
            load_engine(engine)
            from espnet_ext.lfmmi.engines.k2_search import K2Search

            self._k2_search = K2Search(Fst.read(str(directory / "HCLG.fst")).to_str(), MIN_ACTIVE)

    def __call__(self, scores: np.ndarray, options: SearchOptions) -> list[str]:
        if len(scores) == 0:
            return []
        scores = scores / np.float32(options.lm_weight)
        settings = options.word_penalty, options.beam, options.max_active
        if self._k2_search:
            labels = self._k2_search(scores, *settings)
        else:
            labels = best_path(self._graph, -scores, *settings).labels
        return joined(self.words[label] for label in labels)
