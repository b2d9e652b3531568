"""Check a corpus, complete its splits, and add perturbed copies of the training speech."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from lhotse.cut.data import DataCut
from lhotse.utils import fastcopy

from espnet_ext.data.manifests import cut_audio, find_parts, read_cuts, write_cuts
from espnet_ext.data.splits import hold_out, sentence_of, speaker_of, without_sentences_of
from espnet_ext.data.tables import write_table
from espnet_ext.errors import InputError, examples
from espnet_ext.progress import note, warn, with_progress
from espnet_ext.text.normalize import split_words

HELD_OUT_SHARE = 0.1
MIN_SECONDS = 0.1
MAX_TRAINING_SECONDS = 120.0  # a numerator's memory grows with the square of the length


def prepare_corpus(
    manifests: Path,
    output: Path,
    speeds: Sequence[float],
    pitches: Sequence[float],
    is_target: bool,
) -> None:
    """Write a folder for each of train, dev, test*, and train_sp with the perturbed copies."""
    parts = {name: read_cuts(path) for name, path in find_parts(manifests).items()}
    if unused := [name for name in parts if name not in ("train", "dev") and not _is_test(name)]:
        warn(f"only train, dev and test* are used, not {examples(unused)}")
    if "train" not in parts:
        raise InputError(f"{manifests} has no train part, only: {examples(parts)}")
    parts = {name: _checked(name, cuts) for name, cuts in parts.items() if name not in unused}
    if is_target and not any(map(_is_test, parts)):
        parts["train"], parts["test"] = hold_out(parts["train"], HELD_OUT_SHARE)
    if "dev" not in parts:
        parts["train"], parts["dev"] = hold_out(parts["train"], HELD_OUT_SHARE)
        tested = (cut for name in filter(_is_test, parts) for cut in parts[name])
        parts["dev"] = without_sentences_of(tested, parts["dev"]) or parts["dev"]
    if empty := [name for name, cuts in parts.items() if not cuts]:
        raise InputError(f"{manifests}: too few usable utterances; {examples(empty)} is empty")
    for name in filter(_is_test, parts):
        _report_overlap(name, parts[name], parts["train"])
    note(", ".join(f"{name} {_size(cuts)}" for name, cuts in sorted(parts.items())))
    parts["train_sp"] = _perturbed(parts["train"], speeds, pitches)
    shutil.rmtree(output, ignore_errors=True)
    for name, cuts in parts.items():
        _write_part(output / name, cuts)


def _is_test(name: str) -> bool:
    return name.startswith("test")


def _size(cuts: list[DataCut]) -> str:
    return f"{len(cuts)} utterances ({sum(cut.duration for cut in cuts) / 60:.1f} min)"


def _checked(part: str, cuts: list[DataCut]) -> list[DataCut]:
    """Leave faulty utterances out, except from a test set, where that would flatter the score."""
    found = ((cut.id, _fault(cut, _is_test(part))) for cut in with_progress(cuts, len(cuts)))
    faults = {key: f"{key}: {fault}" for key, fault in found if fault}
    listing = "\n".join(faults.values())
    if faults and _is_test(part):
        raise InputError(f"mend or remove {len(faults)} utterances of {part}:\n{listing}")
    if faults:
        print(listing)
        warn(f"{len(faults)} utterances are left out of {part}: {examples(faults.values(), 2)}")
    return [cut for cut in cuts if cut.id not in faults]


def _fault(cut: DataCut, is_test: bool) -> str | None:
    source = cut.recording.sources[0].source
    if cut.supervisions[0].text is None:
        return "it has no transcript"
    if cut.recording.num_samples == 0:
        return f"{source} is missing, empty or not audio"
    if cut.end > cut.recording.duration + 1e-3 or cut.duration <= 0:
        return f"it lies outside {source}, which lasts {cut.recording.duration:.2f} s"
    if not is_test and not MIN_SECONDS <= cut.duration <= MAX_TRAINING_SECONDS:
        limits = f"{MIN_SECONDS} to {MAX_TRAINING_SECONDS:.0f} s"
        return f"it lasts {cut.duration:.2f} s, and training takes {limits}"
    try:
        cut_audio(cut, cut.sampling_rate)
    except InputError as error:
        return " ".join(str(error).split())[:300]
    return None


def _report_overlap(name: str, test: list[DataCut], train: list[DataCut]) -> None:
    for kind, key in (("sentence", sentence_of), ("speaker", speaker_of)):
        known = set(map(key, train))
        if shared := sum(key(cut) in known for cut in test):
            note(f"{shared} of {len(test)} utterances of {name} have a {kind} that train has too")


def _perturbed(
    cuts: list[DataCut], speeds: Sequence[float], pitches: Sequence[float]
) -> list[DataCut]:
    copies = [c if speed == 1 else c.perturb_speed(speed) for speed in speeds for c in cuts]
    for pitch in pitches:
        for cut in cuts:
            label = cut.supervisions[0]
            custom = {**(label.custom or {}), "pitch_factor": pitch}
            label = fastcopy(label, id=f"{cut.id}_pitch{pitch}", custom=custom)
            copies.append(fastcopy(cut, id=label.id, supervisions=[label]))
    return copies


def _write_part(directory: Path, cuts: list[DataCut]) -> None:
    write_cuts(directory / "cuts.jsonl.gz", cuts)
    labels = {cut.id: cut.supervisions[0] for cut in cuts}
    text = {key: " ".join(split_words(label.text)) for key, label in labels.items()}
    write_table(directory / "text", text)
    # A perturbed copy has another voice, so it counts as another speaker, as in Kaldi.
    write_table(directory / "utt2spk", {cut.id: speaker_of(cut) + _voice(cut) for cut in cuts})
    ages = {key: label.age for key, label in labels.items() if label.has_custom("age")}
    if ages:
        write_table(directory / "utt2age", ages)


def _voice(cut: DataCut) -> str:
    speeds = [step.factor for step in cut.recording.transforms or [] if hasattr(step, "factor")]
    pitch = (cut.supervisions[0].custom or {}).get("pitch_factor")
    return "".join(f"_sp{speed}" for speed in speeds) + (f"_pitch{pitch}" if pitch else "")
