"""Unlabelled speech: audio alone, none of which is in a dev or test set."""

from collections.abc import Iterable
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
    by_length: dict[int, list[DataCut]] = {}
    for cut in held_out:
        by_length.setdefault(cut.recording.num_samples, []).append(cut)
    digests: dict[str, str] = {}

    def content(cut: DataCut) -> str:
        path = cut.recording.sources[0].source
        return digests.get(path) or digests.setdefault(path, file_digest(Path(path)))

    def is_held_out(cut: DataCut) -> bool:
        return any(
            cut.start < other.end and other.start < cut.end and content(cut) == content(other)
            for other in by_length.get(cut.recording.num_samples, ())
        )

    leaked = {cut.id for cut in cuts if is_held_out(cut)}
    if leaked:
        names = examples(sorted(leaked))
        warn(f"{len(leaked)} unlabelled utterances are dev or test audio, and left out: {names}")
    return [cut for cut in cuts if cut.id not in leaked]
