"""Check a corpus, complete its splits, and add perturbed copies of the training speech."""

import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lhotse.cut.data import DataCut
from lhotse.utils import fastcopy

from espnet_ext.data.checks import MAX_TRAINING_SECONDS, checked, is_test
from espnet_ext.data.manifests import find_parts, read_cuts, write_cuts
from espnet_ext.data.splits import (
    hold_out,
    keep_labelled,
    sentence_of,
    speaker_of,
    without_sentences_of,
)
from espnet_ext.data.tables import write_table
from espnet_ext.data.unlabelled import audio_only, without_audio_of
from espnet_ext.errors import InputError, examples
from espnet_ext.progress import note, warn
from espnet_ext.text.normalize import split_words

HELD_OUT_SHARE = 0.1


@dataclass(frozen=True)
class UnlabelledSpeech:
    """Asks for the part `unlabelled`, which also takes the corpus's own part of that name.

    Attributes:
        labelled_share: of the training speakers. The others' audio is unlabelled.
        manifests: more audio.
        withheld: where the transcripts of the unlabelled speech go, as far as it has any.
    """

    labelled_share: float
    manifests: Path | None
    withheld: Path


def prepare_corpus(
    manifests: Path,
    output: Path,
    speeds: Sequence[float],
    pitches: Sequence[float],
    is_target: bool,
    max_seconds: float = MAX_TRAINING_SECONDS,
    unlabelled: UnlabelledSpeech | None = None,
) -> None:
    """Write a folder for each of train, dev, test*, and train_sp with the perturbed copies."""
    parts = {name: read_cuts(path) for name, path in find_parts(manifests).items()}
    audio = parts.pop("unlabelled", [])
    if unused := [name for name in parts if name not in ("train", "dev") and not is_test(name)]:
        warn(f"only train, dev and test* are used, not {examples(unused)}")
    if "train" not in parts:
        raise InputError(f"{manifests} has no train part, only: {examples(parts)}")
    parts = {
        name: checked(name, cuts, max_seconds) for name, cuts in parts.items() if name not in unused
    }
    if is_target and not any(map(is_test, parts)):
        parts["train"], parts["test"] = hold_out(parts["train"], HELD_OUT_SHARE)
    if "dev" not in parts:
        parts["train"], parts["dev"] = hold_out(parts["train"], HELD_OUT_SHARE)
        tested = (cut for name in filter(is_test, parts) for cut in parts[name])
        parts["dev"] = without_sentences_of(tested, parts["dev"]) or parts["dev"]
    if empty := [name for name, cuts in parts.items() if not cuts]:
        raise InputError(f"{manifests}: too few usable utterances; {examples(empty)} is empty")
    if unlabelled:
        _add_unlabelled(parts, audio, unlabelled, max_seconds)
    for name in filter(is_test, parts):
        for source in sorted(parts.keys() & {"train", "unlabelled"}):
            _report_overlap(name, parts[name], source, parts[source])
    note(", ".join(f"{name} {_size(cuts)}" for name, cuts in sorted(parts.items())))
    parts["train_sp"] = _perturbed(parts["train"], speeds, pitches)
    if unlabelled:
        copies = _perturbed(parts["unlabelled"], speeds, pitches)
        texts = {cut.id: _text(cut) for cut in copies if cut.supervisions[0].text is not None}
        write_table(unlabelled.withheld, texts)
        parts["unlabelled"] = list(map(audio_only, copies))
    shutil.rmtree(output, ignore_errors=True)
    for name, cuts in parts.items():
        _write_part(output / name, cuts)


def _add_unlabelled(
    parts: dict[str, list[DataCut]],
    audio: list[DataCut],
    wanted: UnlabelledSpeech,
    max_seconds: float,
) -> None:
    for path in find_parts(wanted.manifests).values() if wanted.manifests else ():
        audio = audio + read_cuts(path)
    held_out = [cut for name, cuts in parts.items() if name != "train" for cut in cuts]
    audio = without_audio_of(held_out, checked("unlabelled", audio, max_seconds))
    parts["train"], rest = keep_labelled(parts["train"], wanted.labelled_share)
    parts["unlabelled"] = rest + audio
    ids = Counter(cut.id for cut in parts["unlabelled"])
    if repeats := [key for key, count in ids.items() if count > 1]:
        raise InputError(f"several unlabelled utterances have the id {examples(repeats)}")
    if not ids:
        raise InputError("there is no unlabelled speech; give --unlabelled or --labelled-share")


def _text(cut: DataCut) -> str:
    return " ".join(split_words(cut.supervisions[0].text))


def _size(cuts: list[DataCut]) -> str:
    return f"{len(cuts)} utterances ({sum(cut.duration for cut in cuts) / 60:.1f} min)"


def _report_overlap(name: str, test: list[DataCut], source: str, train: list[DataCut]) -> None:
    for kind, key in (("sentence", sentence_of), ("speaker", speaker_of)):
        known = set(map(key, train)) - {""}
        if shared := sum(key(cut) in known for cut in test):
            note(
                f"{shared} of {len(test)} utterances of {name} have a {kind} that {source} has too"
            )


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
    if directory.name != "unlabelled":
        write_table(directory / "text", {cut.id: _text(cut) for cut in cuts})
    # A perturbed copy has another voice, so it counts as another speaker, as in Kaldi.
    write_table(directory / "utt2spk", {cut.id: speaker_of(cut) + _voice(cut) for cut in cuts})
    ages = {key: label.age for key, label in labels.items() if label.has_custom("age")}
    if ages:
        write_table(directory / "utt2age", ages)


def _voice(cut: DataCut) -> str:
    speeds = [step.factor for step in cut.recording.transforms or [] if hasattr(step, "factor")]
    pitch = (cut.supervisions[0].custom or {}).get("pitch_factor")
    return "".join(f"_sp{speed}" for speed in speeds) + (f"_pitch{pitch}" if pitch else "")
