"""Transcripts for untranscribed speech, where a trained network is confident enough."""

import math
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from espnet_ext.config import require
from espnet_ext.data.parts import original_id
from espnet_ext.data.tables import read_table, write_table
from espnet_ext.features.registry import read_features
from espnet_ext.lfmmi.decode import CorpusScorer
from espnet_ext.lfmmi.frame_rate import frame_seconds
from espnet_ext.lfmmi.rescoring import ChainDecoder
from espnet_ext.lfmmi.search import SearchOptions
from espnet_ext.lfmmi.word_times import WordTimer
from espnet_ext.progress import note


def write_pseudo_labels(
    scorer: CorpusScorer,
    search: ChainDecoder,
    graph: Path,
    options: SearchOptions,
    share: float,
    output: Path,
) -> None:
    """Keep the `share` of utterances whose words have the highest mean confidence.

    An utterance is decoded once, and its perturbed copies get the same label.
    """
    copies = defaultdict(list)
    for key in sorted(read_table(scorer.dump / "unlabelled/speech_shape")):
        copies[original_id(key)].append(key)
    keys = [own[0] for own in copies.values()]
    seconds = frame_seconds(read_features(scorer.dump))
    timer, texts, confidences = WordTimer(graph, seconds), {}, {}
    for key, found in zip(keys, scorer.decode("unlabelled", keys, search, options), strict=True):
        if spans := [word.span for word in timer(*found)]:
            texts[key] = " ".join(span.label for span in spans)
            confidences[key] = fmean(span.confidence for span in spans)
    require(bool(texts), "the network recognises no word in the unlabelled speech")
    kept = sorted(texts, key=lambda key: -confidences[key])[: math.ceil(share * len(texts))]
    write_table(output, {copy: texts[key] for key in kept for copy in copies[original_id(key)]})
    note(f"{len(kept)} of {len(keys)} utterances, with confidence >={confidences[kept[-1]]:.2f}")
