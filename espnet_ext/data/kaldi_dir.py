"""Kaldi data directories as Lhotse cuts."""

import subprocess
from pathlib import Path

from lhotse import Recording
from lhotse.cut.data import DataCut

from espnet_ext.data.manifests import recording_of, segment_cut
from espnet_ext.data.tables import read_table
from espnet_ext.errors import InputError, examples


def read_kaldi_dir(directory: Path, pipe_output: Path) -> list[DataCut]:
    """Each command in `wav.scp` runs once, and its audio is kept under `pipe_output`."""
    text, speakers, ages, genders = (
        read_table(directory / name) if (directory / name).exists() else {}
        for name in ("text", "utt2spk", "spk2age", "spk2gender")
    )
    entries = read_table(directory / "wav.scp")
    segments = _segments(directory / "segments", entries)
    if orphans := sorted(text.keys() - segments.keys()):
        raise InputError(f"{directory / 'text'} has ids without audio: {examples(orphans)}")
    recordings: dict[str, Recording] = {}
    cuts = []
    for key, (name, start, end) in sorted(segments.items()):
        if name not in recordings:
            path = _audio_path(entries[name], directory, pipe_output / f"{len(recordings)}.wav")
            recordings[name] = recording_of(name, path)
        speaker = speakers.get(key, key)
        cuts.append(
            segment_cut(
                key,
                recordings[name],
                start,
                end,
                text=text.get(key),
                speaker=speaker,
                gender=genders.get(speaker),
                custom={"age": ages[speaker]} if speaker in ages else None,
            )
        )
    return cuts


def _segments(path: Path, entries: dict[str, str]) -> dict[str, tuple[str, float, float | None]]:
    if not path.exists():
        return {key: (key, 0.0, None) for key in entries}
    segments: dict[str, tuple[str, float, float | None]] = {}
    for key, value in read_table(path).items():
        try:
            name, start, end = value.split()
            segments[key] = name, float(start), None if float(end) == -1 else float(end)
        except ValueError:
            raise InputError(f"{path}: expected `{key} recording start end`: '{value}'") from None
        if name not in entries:
            raise InputError(f"{path}: {key} names the recording {name}, which wav.scp lacks")
    return segments


def _audio_path(entry: str, directory: Path, pipe_output: Path) -> Path:
    if not entry.endswith("|"):
        # Kaldi's paths are relative to the recipe folder, which is one or two above.
        bases = [directory.absolute(), *directory.absolute().parents[:2], Path.cwd()]
        return next((base / entry for base in bases if (base / entry).is_file()), Path(entry))
    pipe_output.parent.mkdir(parents=True, exist_ok=True)
    with open(pipe_output, "wb") as audio:
        command = ["bash", "-o", "pipefail", "-c", entry[:-1]]
        run = subprocess.run(command, stdout=audio, stderr=subprocess.PIPE, check=False)
    if run.returncode:
        cause = run.stderr.decode(errors="replace").strip()
        raise InputError(f"{directory / 'wav.scp'}: `{entry}` failed: {cause}")
    return pipe_output
