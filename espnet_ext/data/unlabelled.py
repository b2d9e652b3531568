"""Unlabelled speech: audio alone, none of which is in a dev or test set."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from lhotse import SupervisionSegment
from lhotse.cut.data import DataCut
from lhotse.utils import fastcopy

from espnet_ext.errors import examples
from espnet_ext.files import file_digest
from espnet_ext.progress import warn


def audio_only(cut: DataCut) -> DataCut:
    """Any field of a supervision could hold the transcript, so none is kept."""
    label = SupervisionSegment(cut.id, cut.recording.id, 0.0, cut.duration, cut.channel)
    return fastcopy(cut, supervisions=[label], custom=None)


def without_audio_of(held_out: Iterable[DataCut], cuts: list[DataCut]) -> list[DataCut]:
    """Leave out what overlaps a `held_out` utterance, in the same file or in a copy of it."""
    content = cache(lambda path: file_digest(Path(path)))
    lengths, spans = set(), defaultdict(list)
    for cut in held_out:
        lengths.add(cut.recording.num_samples)
        spans[content(cut.recording.sources[0].source)].append((cut.start, cut.end))

    def is_held_out(cut: DataCut) -> bool:
        if cut.recording.num_samples not in lengths:  # so most files need not be read
            return False
        same_file = spans.get(content(cut.recording.sources[0].source), ())
        return any(cut.start < end and start < cut.end for start, end in same_file)

    leaked = {cut.id for cut in cuts if is_held_out(cut)}
    if leaked:
        names = examples(sorted(leaked))
        warn(f"{len(leaked)} unlabelled utterances are dev or test audio, and left out: {names}")
    return [cut for cut in cuts if cut.id not in leaked]
