"""Check a corpus, complete its splits, and add perturbed copies of the training speech."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lhotse import SupervisionSegment
from lhotse.cut.data import DataCut
from lhotse.utils import fastcopy

from espnet_ext.config import require
from espnet_ext.data.checks import MAX_TRAINING_SECONDS, checked, overlaps, sharing_audio
from espnet_ext.data.manifests import cut_of, read_manifests, write_cuts
from espnet_ext.data.splits import hold_out, keep_labelled, keep_share, without_sentences_of
from espnet_ext.data.tables import TableOnDisk
from espnet_ext.data.utterance import Source, Utterance, is_test
from espnet_ext.errors import InputError, examples
from espnet_ext.files import write_json
from espnet_ext.progress import note, warn
from espnet_ext.text.normalize import split_words, without_markup

HELD_OUT_SHARE = 0.1
Parts = dict[str, list[Utterance]]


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


@dataclass(frozen=True)
class Preparation:
    """`train_share` of the training utterances are used. A target needs a test set."""

    speeds: Sequence[float] = (1.0,)
    pitches: Sequence[float] = ()
    is_target: bool = False
    max_seconds: float = MAX_TRAINING_SECONDS
    train_share: float = 1.0
    normalize: bool = False
    unlabelled: UnlabelledSpeech | None = None


def prepare_corpus(manifests: Path, output: Path, wanted: Preparation) -> None:
    """Write a folder for each of train, dev, test*, and train_sp with the perturbed copies."""
    parts = _usable_parts(manifests, wanted)
    audio = parts.pop("unlabelled", [])
    if wanted.is_target and not any(map(is_test, parts)):
        parts["train"], parts["test"] = hold_out(parts["train"], HELD_OUT_SHARE)
    if "dev" not in parts:
        parts["train"], parts["dev"] = hold_out(parts["train"], HELD_OUT_SHARE)
        tested = (each for name in filter(is_test, parts) for each in parts[name])
        parts["dev"] = without_sentences_of(tested, parts["dev"]) or parts["dev"]
    if empty := [name for name, own in parts.items() if not own]:
        raise InputError(f"{manifests}: too few usable utterances; {examples(empty)} is empty")
    parts["train"] = keep_share(parts["train"], wanted.train_share)
    if wanted.unlabelled:
        _add_unlabelled(parts, audio, wanted.unlabelled.labelled_share)
    for overlap in overlaps(parts):
        note(overlap)
    shutil.rmtree(output, ignore_errors=True)
    sizes = []
    for name, utterances in sorted(parts.items()):
        cuts: Iterable[DataCut] = map(cut_of, utterances)
        if name == "unlabelled" and wanted.unlabelled:
            cuts = _audio_only(_perturbed(cuts, wanted), wanted.unlabelled.withheld)
        seconds = _write_part(output / name, cuts)
        seconds /= _copies(wanted) if name == "unlabelled" else 1
        sizes.append(f"{name} {len(utterances)} utterances ({seconds / 60:.1f} min)")
    _write_part(output / "train_sp", _perturbed(map(cut_of, parts["train"]), wanted))
    note(", ".join(sizes))


def _usable_parts(manifests: Path, wanted: Preparation) -> Parts:
    source = read_manifests(manifests)
    names = list(source.parts())
    require("train" in names, f"{manifests} has no transcribed train part, only: {examples(names)}")
    used = {name for name in names if name in ("train", "dev") or is_test(name)}
    if unused := sorted({*names} - used - {"unlabelled"}):
        warn(f"only train, dev and test* are used, not {examples(unused)}")
    if wanted.unlabelled:
        used.add("unlabelled")
        if wanted.unlabelled.manifests:
            more = read_manifests(wanted.unlabelled.manifests).utterances
            source.utterances += [replace(each, part="unlabelled") for each in more]
    source = Source([each for each in source.utterances if each.part in used], source.faults)
    parts = checked(source, wanted.max_seconds)[0].usable().parts()
    for each in source.utterances if wanted.normalize else ():
        each.text = each.text and without_markup(each.text)
    return {name: parts.get(name, []) for name in sorted(used)}


def _add_unlabelled(parts: Parts, audio: list[Utterance], labelled_share: float) -> None:
    held_out = (each for name, own in parts.items() if name != "train" for each in own)
    if leaked := {each.id for each in sharing_audio(held_out, audio)}:
        names = examples(sorted(leaked))
        warn(f"{len(leaked)} unlabelled utterances are dev or test audio, and left out: {names}")
    parts["train"], rest = keep_labelled(parts["train"], labelled_share)
    parts["unlabelled"] = rest + [each for each in audio if each.id not in leaked]
    ids = Counter(each.id for each in parts["unlabelled"])
    if repeats := [key for key, count in ids.items() if count > 1]:
        raise InputError(f"several unlabelled utterances have the id {examples(repeats)}")
    require(bool(ids), "there is no unlabelled speech; give --unlabelled or --labelled-share")


def _copies(wanted: Preparation) -> float:
    return sum(1 / speed for speed in wanted.speeds) + len(wanted.pitches)


def _perturbed(cuts: Iterable[DataCut], wanted: Preparation) -> Iterator[DataCut]:
    for cut in cuts:
        for speed in wanted.speeds:
            yield cut if speed == 1 else cut.perturb_speed(speed)
        for pitch in wanted.pitches:
            label = cut.supervisions[0]
            custom = {**(label.custom or {}), "pitch_factor": pitch}
            label = fastcopy(label, id=f"{cut.id}_pitch{pitch}", custom=custom)
            yield fastcopy(cut, id=label.id, supervisions=[label])


def _audio_only(cuts: Iterable[DataCut], withheld: Path) -> Iterator[DataCut]:
    """Any field of a supervision could hold the transcript, so none is kept."""
    texts = TableOnDisk()
    for cut in cuts:
        if (text := cut.supervisions[0].text) is not None:
            texts[cut.id] = " ".join(split_words(text))
        label = SupervisionSegment(cut.id, cut.recording.id, 0.0, cut.duration, cut.channel)
        yield fastcopy(cut, supervisions=[label], custom=None)
    texts.write(withheld)


def _write_part(directory: Path, cuts: Iterable[DataCut]) -> float:
    """Return its seconds of speech."""
    tables: dict[str, TableOnDisk] = defaultdict(TableOnDisk)
    seconds = 0.0

    def with_tables(cut: DataCut) -> DataCut:
        nonlocal seconds
        seconds, label = seconds + cut.duration, cut.supervisions[0]
        rows = {
            "text": label.text and " ".join(split_words(label.text)),
            # A perturbed copy has another voice, so it counts as another speaker, as in Kaldi.
            "utt2spk": (label.speaker or cut.id) + _voice(cut),
            "utt2age": (label.custom or {}).get("age"),
        }
        for name, value in rows.items():
            if value is not None:
                tables[name][cut.id] = str(value)
        return cut

    write_cuts(directory / "cuts.jsonl.gz", map(with_tables, cuts))
    for name, table in tables.items():
        table.write(directory / name)
    write_json(directory / "size.json", {"seconds": round(seconds, 2)})
    return seconds


def _voice(cut: DataCut) -> str:
    speeds = [step.factor for step in cut.recording.transforms or [] if hasattr(step, "factor")]
    pitch = (cut.supervisions[0].custom or {}).get("pitch_factor")
    return "".join(f"_sp{speed}" for speed in speeds) + (f"_pitch{pitch}" if pitch else "")
