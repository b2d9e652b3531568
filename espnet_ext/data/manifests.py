"""Lhotse manifests. Within the project an utterance is a cut with one supervision."""

import gzip
import json
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from lhotse import AudioSource, MonoCut, MultiCut, Recording, SupervisionSegment, load_manifest
from lhotse.audio.backend import LibsndfileBackend, audio_backend
from lhotse.cut.data import DataCut
from lhotse.utils import fastcopy

from espnet_ext.data.audio import resample
from espnet_ext.errors import InputError, examples
from espnet_ext.files import replacing, write_lines

_MANIFEST = re.compile(r"(?:.*[_-])?(supervisions|cuts)(?:[_-](.+?))?\.jsonl?(?:\.gz)?")
_OVERSHOOT_SECONDS = 0.5  # what Kaldi's extract-segments forgives


def recording_of(recording_id: str, path: Path) -> Recording:
    """Unreadable audio gives an empty recording, so that one check can list all such files."""
    try:
        info = soundfile.info(path)
        rate, frames, channels = info.samplerate, info.frames, info.channels
    except soundfile.LibsndfileError:
        rate, frames, channels = 16000, 0, 1
    source = AudioSource("file", list(range(channels)), str(path.absolute()))
    return Recording(recording_id, [source], rate, frames, frames / rate)


def whole_file_cut(utterance_id: str, path: Path, **labels: Any) -> DataCut:
    return segment_cut(utterance_id, recording_of(utterance_id, path), 0.0, None, **labels)


def segment_cut(
    utterance_id: str,
    recording: Recording,
    start: float,
    end: float | None,
    channel: int | list[int] | None = None,
    **labels: Any,
) -> DataCut:
    """`labels` are fields of a supervision, such as `text` and `speaker`."""
    if end is not None and end < start:
        raise InputError(f"segment {utterance_id} ends at {end} s, before its start at {start} s")
    if end is None or end < recording.duration + _OVERSHOOT_SECONDS:
        end = recording.duration if end is None else min(end, recording.duration)
    channels = np.atleast_1d(recording.channel_ids if channel is None else channel).tolist()
    cls, channel = (MonoCut, channels[0]) if len(channels) == 1 else (MultiCut, channels)
    duration = round(max(end - start, 0.0), 8)
    label = SupervisionSegment(utterance_id, recording.id, 0.0, duration, channel, **labels)
    return cls(utterance_id, start, duration, channel, [label], recording=recording)


def through_soundfile() -> AbstractContextManager[object]:
    """Make Lhotse read audio as we do. By default it wants the sph2pipe program for SPHERE."""
    return audio_backend(LibsndfileBackend())


def cut_audio(cut: DataCut, rate: int) -> np.ndarray:
    """(N,) mono samples at `rate`."""
    try:
        with through_soundfile():
            samples = cut.load_audio()
    except Exception as error:  # Lhotse's backends share no exception class
        raise InputError(f"cannot read the audio of {cut.id}: {error}") from None
    return resample(samples.mean(0), cut.sampling_rate, rate)


def write_cuts(path: Path, cuts: Iterable[DataCut]) -> None:
    # No time stamp, so that equal cuts give equal bytes and later stages stay current.
    with replacing(path) as partial, gzip.GzipFile(partial, "wb", 3, mtime=0) as file:
        for cut in sorted(cuts, key=lambda cut: cut.id):
            file.write(json.dumps(cut.to_dict(), ensure_ascii=False).encode() + b"\n")


def write_parts(directory: Path, parts: dict[str, list[DataCut]]) -> None:
    for stale in directory.glob("cuts_*.jsonl.gz"):
        stale.unlink()
    for part, cuts in parts.items():
        write_cuts(directory / f"cuts_{part}.jsonl.gz", cuts)
    sources = (each for cuts in parts.values() for cut in cuts for each in cut.recording.sources)
    # The recipe watches these files, as a manifest stays the same when their sound changes.
    write_lines(directory / "audio_files", sorted({source.source for source in sources}))


def find_parts(directory: Path) -> dict[str, Path]:
    """Manifests by the part that their names end in. None, or "all", counts as "train"."""
    found: dict[str, dict[str, Path]] = {"supervisions": {}, "cuts": {}}
    for path in sorted(directory.iterdir()):
        if name := _MANIFEST.fullmatch(path.name):
            earlier = found[name[1]].setdefault(
                "train" if name[2] in (None, "all") else name[2], path
            )
            if earlier != path:
                raise InputError(f"{earlier} and {path} are manifests of the same part; keep one")
    return found["supervisions"] | found["cuts"]


def read_cuts(path: Path) -> list[DataCut]:
    """One cut for each supervision, from cuts or from supervisions beside their recordings."""
    try:
        items = list(load_manifest(path) or [])
        if items and isinstance(items[0], SupervisionSegment):
            beside = path.with_name("recordings".join(path.name.rsplit("supervisions", 1)))
            recordings = {recording.id: recording for recording in load_manifest(beside)}
            cuts = [_supervised(label, recordings[label.recording_id], 0.0) for label in items]
        else:
            cuts = [each for cut in items for each in _utterances_in(cut)]
    except (AssertionError, AttributeError, KeyError, TypeError, ValueError, EOFError) as error:
        raise InputError(f"{path} is not a valid Lhotse manifest: {error!r}") from None
    ids = Counter(cut.id for cut in cuts)
    if bad := [key for key, count in ids.items() if count > 1 or key.split() != [key]]:
        raise InputError(f"{path}: ids must be unique and without spaces: {examples(bad)}")
    kinds = {source.type for cut in cuts for source in cut.recording.sources}
    if others := kinds - {"file"}:
        raise InputError(
            f"{path}: audio must be in files, not of the type {examples(sorted(others))}. "
            "Only wav.scp may run commands; Lhotse's CutSet.save_audios writes files"
        )
    return cuts


def _utterances_in(cut: DataCut) -> list[DataCut]:
    if not cut.supervisions:
        return [segment_cut(cut.id, cut.recording, cut.start, cut.end, cut.channel)]
    return [_supervised(label, cut.recording, cut.start) for label in cut.supervisions]


def _supervised(label: SupervisionSegment, recording: Recording, offset: float) -> DataCut:
    cut = segment_cut(label.id, recording, offset + label.start, offset + label.end, label.channel)
    return fastcopy(cut, supervisions=[fastcopy(label, start=0.0, duration=cut.duration)])
