"""Reading and writing Kaldi data directories."""

import math
import os
from collections.abc import Sequence
from pathlib import Path

from espnet_ext.data.pipes import run_pipe
from espnet_ext.data.sound_files import open_audio
from espnet_ext.data.splits import speaker_of
from espnet_ext.data.tables import read_table, write_table
from espnet_ext.data.utterance import Fault, Source, Utterance
from espnet_ext.errors import InputError, examples
from espnet_ext.text.normalize import split_words


def read_kaldi_dir(
    directory: Path, pipe_output: Path, part: str = "train", allow_commands: bool = False
) -> Source:
    """Each command in `wav.scp` runs once, and its audio is kept under `pipe_output`.

    Without `allow_commands`, one that does more than decode a local file is a fault.
    """
    source = Source()
    repeated: set[str] = set()

    def table(name: str) -> dict[str, str]:
        repeats: dict[str, str] = {}
        rows = read_table(directory / name, repeats) if (directory / name).exists() else {}
        for key, message in repeats.items():
            if key not in repeated:
                source.faults.append(Fault(part, message, name.startswith("spk")))
        repeated.update(repeats)
        return rows

    def refuse(name: str, message: str) -> None:
        source.faults.append(Fault(part, f"{directory / name}: {message}", True))

    entries, text, speakers = map(table, ("wav.scp", "text", "utt2spk"))
    ages, genders, segments = map(table, ("spk2age", "spk2gender", "segments"))
    if not (directory / "segments").exists():
        segments = {key: f"{key} 0 -1" for key in entries}
    if orphans := sorted(text.keys() - segments.keys()):
        refuse("text", f"ids without audio: {examples(orphans)}")
    paths: dict[str, str | None] = {}
    for key, value in sorted(segments.items()):
        try:
            name, start, end = _segment(key, value, entries)
        except InputError as error:
            refuse("segments", str(error))
            continue
        if name not in paths:
            try:
                paths[name] = _audio_path(
                    entries[name], directory, pipe_output / f"{len(paths)}.wav", allow_commands
                )
            except InputError as error:
                paths[name] = None
                refuse("wav.scp", f"{name}: {error}")
        if (path := paths[name]) and not {key, name} & repeated:
            speaker = speakers.get(key, key)
            labels = text.get(key), speaker, ages.get(speaker), genders.get(speaker)
            source.utterances.append(Utterance(key, path, start, end, *labels, part, name))
    return source


def _segment(key: str, value: str, entries: dict[str, str]) -> tuple[str, float, float | None]:
    try:
        name, *times = value.split()
        start, end = map(float, times)
    except ValueError:
        raise InputError(f"expected `{key} recording start end`: '{value}'") from None
    if name not in entries:
        raise InputError(f"{key} names the recording {name}, which wav.scp lacks")
    if not (0 <= start < math.inf and (end == -1 or start <= end < math.inf)):
        raise InputError(f"segment {key} ends at {end} s, and starts at {start} s")
    return name, start, None if end == -1 else end


def _audio_path(entry: str, directory: Path, pipe_output: Path, allow_commands: bool) -> str:
    # Kaldi's paths are relative to the recipe folder, which is one or two above.
    folders = [directory.absolute(), *Path(os.path.normpath(directory.absolute())).parents[:2]]
    if entry.endswith("|"):
        run_pipe(entry[:-1].strip(), folders, pipe_output, allow_commands)
        return str(pipe_output.absolute())
    places = [folder / entry for folder in (*folders, Path.cwd())]
    return str(next(filter(os.path.isfile, places), places[0]))


def write_kaldi_dir(directory: Path, utterances: Sequence[Utterance]) -> None:
    tables: dict[str, dict[str, str]] = {name: {} for name in ("wav.scp", "utt2spk", "spk2utt")}
    is_segmented = any(each.start or each.end is not None for each in utterances)
    recordings: dict[str, str] = {}  # by path
    spoken: dict[str, list[str]] = {}
    for each in sorted(utterances, key=lambda each: each.id):
        speaker, name = speaker_of(each), each.id
        if is_segmented:
            wanted = each.recording or each.id
            name = recordings.setdefault(
                each.path, each.id if wanted in tables["wav.scp"] else wanted
            )
            with open_audio(Path(each.path)) as sound:
                end = min(each.end or math.inf, sound.frames / sound.samplerate)
            tables.setdefault("segments", {})[each.id] = f"{name} {each.start:.6f} {end:.6f}"
        tables["wav.scp"][name], tables["utt2spk"][each.id] = each.path, speaker
        spoken.setdefault(speaker, []).append(each.id)
        if each.text is not None:
            tables.setdefault("text", {})[each.id] = " ".join(split_words(each.text))
        if each.age is not None:
            tables.setdefault("spk2age", {})[speaker] = each.age
    tables["spk2utt"] = {speaker: " ".join(keys) for speaker, keys in spoken.items()}
    for name, rows in tables.items():
        write_table(directory / name, rows)
