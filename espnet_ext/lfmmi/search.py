"""Finding the best words through a decoding graph, with either engine."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from kaldifst import StdVectorFst as Fst

from espnet_ext.config import require
from espnet_ext.errors import InputError
from espnet_ext.files import read_lines
from espnet_ext.lfmmi.engines import load_engine
from espnet_ext.lfmmi.nbest import best_sequences
from espnet_ext.lfmmi.search_graph import SearchGraph
from espnet_ext.lfmmi.viterbi import MIN_ACTIVE, best_path
from espnet_ext.text.spelling import joined

_MAX_NBEST = 200  # their tree goes through the decoder at once


@dataclass(frozen=True)
class SearchOptions:
    """A path's cost is its graph cost - acoustic score / lm_weight + word_penalty for each word.

    Rescoring subtracts `rescore_weight` times Whisper's log-probability from the `nbest` lowest.
    """

    lm_weight: float = 1.0
    word_penalty: float = 0.0
    beam: float = 15.0
    max_active: int = 7000
    nbest: int = 50
    rescore_weight: float = 0.0

    def __post_init__(self) -> None:
        require(min(self.lm_weight, self.beam) > 0, "the LM weight and the beam must be positive")
        require(self.max_active > MIN_ACTIVE, f"max_active must be above {MIN_ACTIVE}")
        require(1 <= self.nbest <= _MAX_NBEST, f"nbest must be from 1 to {_MAX_NBEST}")
        require(self.rescore_weight >= 0, "a rescoring weight cannot be negative")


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
        return self._spelt(labels)

    def nbest(
        self, scores: np.ndarray, options: SearchOptions
    ) -> tuple[list[list[str]], np.ndarray]:
        """The best word sequences and their costs, always by the native search."""
        settings = options.word_penalty, options.beam, options.max_active, options.nbest
        found = best_sequences(self._graph, -scores / np.float32(options.lm_weight), *settings)
        return [self._spelt(labels) for labels, _ in found], np.array([cost for _, cost in found])

    def _spelt(self, labels: list[int]) -> list[str]:
        return joined(self.words[label] for label in labels)
