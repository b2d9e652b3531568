"""Transcripts for untranscribed speech, where a trained network is sure enough of them."""

import math
from pathlib import Path
from statistics import fmean

from espnet_ext.config import require
from espnet_ext.data.tables import read_table, write_table
from espnet_ext.features.kinds import read_features
from espnet_ext.features.spectral import SpectralFeatures
from espnet_ext.lfmmi.align import Aligner
from espnet_ext.lfmmi.decode import CorpusScorer
from espnet_ext.lfmmi.frame_rate import frame_seconds
from espnet_ext.lfmmi.search import SearchOptions, WordDecoder
from espnet_ext.progress import note, with_progress


def write_pseudo_labels(
    scorer: CorpusScorer, graph: Path, options: SearchOptions, share: float, output: Path
) -> None:
    """Keep the `share` of utterances whose words have the highest mean confidence."""
    keys = list(read_table(scorer.dump / "unlabelled/speech_shape"))
    seconds = frame_seconds(read_features(SpectralFeatures, scorer.dump))
    decoder, aligner = WordDecoder(graph), Aligner.of(graph, seconds)
    texts, confidences = {}, {}
    for key, scores in zip(keys, with_progress(scorer("unlabelled", keys), len(keys)), strict=True):
        if spans := aligner.times_of_decoded(scores, decoder(scores, options)):
            texts[key] = " ".join(span.label for span in spans)
            confidences[key] = fmean(span.confidence for span in spans)
    require(bool(texts), "the network hears no word in the unlabelled speech")
    kept = sorted(texts, key=lambda key: -confidences[key])[: math.ceil(share * len(texts))]
    write_table(output, {key: texts[key] for key in sorted(kept)})
    note(
        f"{len(kept)} of {len(keys)} utterances, with a confidence from {confidences[kept[-1]]:.2f}"
    )
