"""Lhotse manifests. Within the project an utterance is a cut with one supervision."""

import gzip
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
from lhotse import AudioSource, MonoCut, MultiCut, Recording, SupervisionSegment
from lhotse.audio.backend import LibsndfileBackend, audio_backend
from lhotse.cut.data import DataCut
from lhotse.serialization import load_manifest_lazy_or_eager
from lhotse.utils import compute_num_samples, fastcopy

from espnet_ext.config import require
from espnet_ext.data.audio import OVERSHOOT_SECONDS, mix_down, resample
from espnet_ext.data.sound_files import open_audio
from espnet_ext.data.tables import TableOnDisk
from espnet_ext.data.utterance import Source, Utterance, as_id, part_named
from espnet_ext.errors import InputError
from espnet_ext.files import replacing, write_lines

_MANIFEST = re.compile(r"(?:.*[_-])?(supervisions|cuts)(?:[_-](.+?))?\.jsonl?(?:\.gz)?")


def recording_of(recording_id: str, path: Path) -> Recording:
    """Unreadable audio gives an empty recording, so that one check can list all such files."""
    try:
        with open_audio(path) as sound:
            rate, frames, channels = sound.samplerate, sound.frames, sound.channels
    except InputError:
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
    if end is None or end < recording.duration + OVERSHOOT_SECONDS:
        end = recording.duration if end is None else min(end, recording.duration)
    channels = np.atleast_1d(recording.channel_ids if channel is None else channel).tolist()
    cls, channel = (MonoCut, channels[0]) if len(channels) == 1 else (MultiCut, channels)
    duration = round(max(end - start, 0.0), 8)
    label = SupervisionSegment(utterance_id, recording.id, 0.0, duration, channel, **labels)
    return cls(utterance_id, start, duration, channel, [label], recording=recording)


def cut_of(utterance: Utterance) -> DataCut:
    custom = {"age": utterance.age, "written": utterance.written}
    labels: dict[str, Any] = {
        "text": utterance.text,
        "speaker": utterance.speaker,
        "gender": utterance.gender,
        "custom": {name: value for name, value in custom.items() if value is not None} or None,
    }
    if cut := utterance.cut:
        return segment_cut(utterance.id, cut.recording, cut.start, cut.end, cut.channel, **labels)
    recording = recording_of(utterance.recording or utterance.id, Path(utterance.path))
    return segment_cut(utterance.id, recording, utterance.start, utterance.end, **labels)


def utterance_of(cut: DataCut, part: str) -> Utterance:
    label, recording, file = cut.supervisions[0], cut.recording, cut.recording.sources[0]
    is_plain = len(recording.sources) == 1 and not recording.transforms
    is_plain &= len(file.channels) == cut.num_channels
    end = None if not cut.start and cut.end >= recording.duration - 1e-6 else cut.end
    speaker = None if label.speaker is None else as_id(str(label.speaker))
    labels = label.text, speaker, (label.custom or {}).get("age"), label.gender
    name = None if recording.id == cut.id else recording.id
    path = str(Path(file.source).absolute())
    return Utterance(
        as_id(cut.id), path, cut.start, end, *labels, part, name, None if is_plain else cut
    )


class _OurBackend(LibsndfileBackend):
    def read_audio(
        self,
        path_or_fd: Any,
        offset: float = 0.0,
        duration: float | None = None,
        force_opus_sampling_rate: int | None = None,
    ) -> tuple[np.ndarray, int]:
        with open_audio(Path(path_or_fd)) as sound:
            rate = sound.samplerate
            if offset > 0:
                sound.seek(compute_num_samples(offset, rate))
            frames = sound.frames if duration is None else compute_num_samples(duration, rate)
            return sound.read(frames, "float32", always_2d=True).T, rate


def through_soundfile() -> AbstractContextManager[object]:
    """Make Lhotse read audio as we do. By default it wants the sph2pipe program for SPHERE."""
    return audio_backend(_OurBackend())


def cut_audio(cut: DataCut, rate: int) -> np.ndarray:
    """(N,) mono samples at `rate`."""
    try:
        with through_soundfile():
            samples = cut.load_audio()
    except Exception as error:  # Lhotse's backends share no exception class
        raise InputError(f"cannot read the audio of {cut.id}: {error}") from None
    return resample(mix_down(samples.T), cut.sampling_rate, rate)


def write_cuts(path: Path, cuts: Iterable[DataCut]) -> None:
    lines = TableOnDisk()
    for cut in cuts:
        lines[cut.id] = json.dumps(cut.to_dict(), ensure_ascii=False)
    # No time stamp, so that equal cuts give equal bytes and later stages stay current.
    with replacing(path) as partial, gzip.GzipFile(partial, "wb", 3, mtime=0) as file:
        for _, line in lines.items():
            file.write(line.encode() + b"\n")


def write_parts(directory: Path, parts: Mapping[str, Iterable[DataCut]]) -> None:
    files: set[str] = set()

    def listed(cut: DataCut) -> DataCut:
        files.update(source.source for source in cut.recording.sources)
        return cut

    for part, cuts in parts.items():
        write_cuts(directory / f"cuts_{part}.jsonl.gz", map(listed, cuts))
    # The recipe watches these files, as a manifest stays the same when their sound changes.
    write_lines(directory / "audio_files", sorted(files))


def write_manifests(directory: Path, source: Source) -> None:
    write_parts(directory, {part: map(cut_of, own) for part, own in source.parts().items()})


def read_manifests(path: Path) -> Source:
    """One manifest, or a folder of them."""
    parts = find_parts(path) if path.is_dir() else {"train": path}
    return Source(
        [
            utterance_of(cut, part_named(part) or part)
            for part, manifest in parts.items()
            for cut in read_cuts(manifest)
        ]
    )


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


def read_cuts(path: Path) -> Iterator[DataCut]:
    """One cut for each supervision, from cuts or from supervisions beside their recordings."""
    for cut in _parsed(path):
        require(
            all(source.type == "file" for source in cut.recording.sources),
            f"{path}: the audio of {cut.id} must be in a file. "
            "Only wav.scp may run commands; Lhotse's CutSet.save_audios writes files",
        )
        yield cut


def _parsed(path: Path) -> Iterator[DataCut]:
    recordings: dict[str, Recording] = {}
    try:
        manifest = load_manifest_lazy_or_eager(path.absolute())
        # Not `or []`: Lhotse's length of a lone line without a newline is 0.
        for item in [] if manifest is None else manifest:
            if isinstance(item, Recording):
                yield segment_cut(item.id, item, 0.0, None)
            elif isinstance(item, SupervisionSegment):
                if not recordings:
                    beside = path.with_name("recordings".join(path.name.rsplit("supervisions", 1)))
                    recordings = {each.id: each for each in load_manifest_lazy_or_eager(beside)}
                yield _supervised(item, recordings[item.recording_id], 0.0)
            else:
                yield from _utterances_in(item)
    except (AssertionError, AttributeError, KeyError, TypeError, ValueError, EOFError) as error:
        raise InputError(f"{path} is not a valid Lhotse manifest: {error!r}") from None


def _utterances_in(cut: DataCut) -> list[DataCut]:
    if not cut.supervisions:
        return [segment_cut(cut.id, cut.recording, cut.start, cut.end, cut.channel)]
    return [_supervised(label, cut.recording, cut.start) for label in cut.supervisions]


def _supervised(label: SupervisionSegment, recording: Recording, offset: float) -> DataCut:
    cut = segment_cut(label.id, recording, offset + label.start, offset + label.end, label.channel)
    return fastcopy(cut, supervisions=[fastcopy(label, start=0.0, duration=cut.duration)])
