"""A data source as Lhotse manifests and Kaldi directories, for any other toolkit."""

import os
import re
from dataclasses import replace
from pathlib import Path

from espnet_ext.config import require
from espnet_ext.data.checks import checked
from espnet_ext.data.file_names import link_odd_names
from espnet_ext.data.kaldi_dir import write_kaldi_dir
from espnet_ext.data.kaldi_wav import convert_for_kaldi, is_kaldi_wav, write_kaldi_wav
from espnet_ext.data.manifests import write_manifests
from espnet_ext.data.sound_files import open_audio
from espnet_ext.data.splits import speaker_of
from espnet_ext.data.utterance import Source, Utterance
from espnet_ext.progress import note, warn

_NOT_A_FILE_TO_KALDI = re.compile(r".*(\||:\d+|\])")  # a command, an offset or a range


def export_source(source: Source, directory: Path, speaker_prefix: bool) -> int:
    """Return the number of utterances. With several parts, each is a folder in `directory`."""
    source = checked(source, None, len(os.sched_getaffinity(0)))[0].usable()
    require(bool(source.utterances), "no utterance is usable")
    audio = directory.absolute() / "audio"
    link_odd_names(source.utterances, audio)
    for index, each in enumerate(source.utterances):
        if speaker_prefix:
            each.id = f"{speaker_of(each)}-{each.id}"
        if each.cut:  # wav.scp cannot choose a channel
            source.utterances[index] = _as_file(each, audio / f"cut{index}.wav")
    write_manifests(directory, source)
    parts = Source(_readable_by_kaldi(source.utterances, audio)).parts()
    for part, own in parts.items():
        write_kaldi_dir(directory / part if len(parts) > 1 else directory, own)
        speakers = [speaker_of(each) for each in sorted(own, key=lambda each: each.id)]
        if speakers != sorted(speakers):
            warn(f"Kaldi's scripts want the ids of {part} to sort by speaker; see --speaker-prefix")
    return len(source.utterances)


def _readable_by_kaldi(utterances: list[Utterance], folder: Path) -> list[Utterance]:
    """Each recording that Kaldi cannot read is converted once, into `folder`."""
    copies: dict[str, str] = {}
    for path in dict.fromkeys(each.path for each in utterances):
        if _NOT_A_FILE_TO_KALDI.fullmatch(path) or not is_kaldi_wav(Path(path)):
            copies[path] = str(folder / f"copy{len(copies)}.wav")
            convert_for_kaldi(Path(path), Path(copies[path]))
    if copies:
        note(f"{len(copies)} recordings are copied to {folder} as 16-bit mono WAV, for Kaldi")
    return [replace(each, path=copies.get(each.path, each.path)) for each in utterances]


def _as_file(utterance: Utterance, path: Path) -> Utterance:
    with open_audio(Path(utterance.path)) as sound:
        rate = sound.samplerate
    samples = utterance.read(rate)
    write_kaldi_wav(path, lambda: [samples], rate)
    return replace(utterance, path=str(path), start=0.0, end=None, recording=None, cut=None)
