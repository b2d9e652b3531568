"""A data source as Lhotse manifests and Kaldi directories, for any other toolkit."""

import os
from dataclasses import replace
from pathlib import Path

import soundfile

from espnet_ext.config import require
from espnet_ext.data.checks import checked
from espnet_ext.data.kaldi_dir import write_kaldi_dir
from espnet_ext.data.manifests import write_manifests
from espnet_ext.data.splits import speaker_of
from espnet_ext.data.utterance import Source, Utterance
from espnet_ext.progress import warn


def export_source(source: Source, directory: Path, speaker_prefix: bool) -> int:
    """Return the number of utterances. With several parts, each is a folder in `directory`."""
    source = checked(source, None, len(os.sched_getaffinity(0)))[0].usable()
    require(bool(source.utterances), "no utterance is usable")
    for index, each in enumerate(source.utterances):
        if speaker_prefix:
            each.id = f"{speaker_of(each)}-{each.id}"
        # wav.scp cannot choose a channel, and would take such a name for a command or two lines.
        if each.cut or each.path.rstrip().endswith("|") or len(each.path.splitlines()) > 1:
            source.utterances[index] = _as_file(each, directory / f"audio/copy{index}.wav")
    write_manifests(directory, source)
    parts = source.parts()
    for part, own in parts.items():
        write_kaldi_dir(directory / part if len(parts) > 1 else directory, own)
        speakers = [speaker_of(each) for each in sorted(own, key=lambda each: each.id)]
        if speakers != sorted(speakers):
            warn(f"Kaldi's scripts want the ids of {part} to sort by speaker; see --speaker-prefix")
    return len(source.utterances)


def _as_file(utterance: Utterance, path: Path) -> Utterance:
    path.parent.mkdir(parents=True, exist_ok=True)
    rate = soundfile.info(utterance.path).samplerate
    soundfile.write(path, utterance.read(rate), rate, "FLOAT")
    return replace(
        utterance, path=str(path.absolute()), start=0.0, end=None, recording=None, cut=None
    )
