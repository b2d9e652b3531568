"""From a split corpus to what is trained on: without leaks, and with perturbed copies."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

from lhotse import SupervisionSegment
from lhotse.cut.data import DataCut
from lhotse.utils import fastcopy

from espnet_ext.config import require
from espnet_ext.data.leaks import HeldOut, LeakLog
from espnet_ext.data.manifests import cut_of, write_cuts
from espnet_ext.data.near_copies import SentenceIndex
from espnet_ext.data.parts import held_out_sets_in, read_utterances
from espnet_ext.data.splits import keep_labelled, keep_share
from espnet_ext.data.tables import TableOnDisk, read_table, write_table
from espnet_ext.data.utterance import Utterance
from espnet_ext.errors import InputError, examples
from espnet_ext.files import write_json
from espnet_ext.progress import note
from espnet_ext.text.normalize import split_words


@dataclass(frozen=True)
class Preparation:
    """What a recipe trains on.

    Attributes:
        train_share: of the training utterances. The others are not used.
        labelled_share: of the training speakers. The others' audio is unlabelled.
        withheld: asks for the part `unlabelled`. Any transcripts that it has go to this file.
        other_targets: the splits of the other corpora that are scored.
        may_lack_unlabelled: without such speech, leave that part out instead of failing.
    """

    speeds: Sequence[float] = (1.0,)
    pitches: Sequence[float] = ()
    train_share: float = 1.0
    labelled_share: float = 1.0
    withheld: Path | None = None
    other_targets: Sequence[Path] = ()
    may_lack_unlabelled: bool = False


def prepare_corpus(split: Path, output: Path, wanted: Preparation, log: LeakLog) -> None:
    """Write a folder for each part, and train_sp with the perturbed copies of train."""
    parts = {part.name: list(read_utterances(part)) for part in held_out_sets_in(split)}
    held_out = HeldOut(split, *wanted.other_targets)
    sentences = _unseen_sentences(wanted.other_targets)

    def without_leaks(part: str) -> list[Utterance]:
        def is_leak(each: Utterance) -> bool:
            return (each.text or "") in sentences or each in held_out.audio

        route = f"utterances of {split.name}/{part}"
        return list(log.filtered(route, read_utterances(split / part), is_leak, attrgetter("id")))

    parts["train"] = keep_share(without_leaks("train"), wanted.train_share)
    require(
        bool(parts["train"]),
        f"every training utterance of {split.name} repeats a dev or test sentence or its audio",
    )
    if wanted.withheld:
        parts["train"], rest = keep_labelled(parts["train"], wanted.labelled_share)
        if unlabelled := rest + without_leaks("unlabelled"):
            parts["unlabelled"] = _with_unique_ids(unlabelled)
        else:
            advice = "give --unlabelled or --labelled-share"
            require(wanted.may_lack_unlabelled, f"there is no unlabelled speech; {advice}")
            write_table(wanted.withheld, {})
    sizes = []
    for name, utterances in sorted(parts.items()):
        cuts: Iterable[DataCut] = map(cut_of, utterances)
        if name == "unlabelled" and wanted.withheld:
            cuts = _audio_only(_perturbed(cuts, wanted), wanted.withheld)
        seconds = _write_part(output / name, cuts)
        seconds /= _copies(wanted) if name == "unlabelled" else 1
        sizes.append(f"{name} {len(utterances)} utterances ({seconds / 60:.1f} min)")
    _write_part(output / "train_sp", _perturbed(map(cut_of, parts["train"]), wanted))
    note(", ".join(sizes))


def _unseen_sentences(targets: Sequence[Path]) -> SentenceIndex:
    """The held-out sentences, less those that a target's own split puts in training too.

    Without that exception, a corpus of digits or commands could have no source.
    """
    unseen = []
    for split in targets:
        texts = HeldOut(split).texts
        seen = SentenceIndex(texts, exact=True).copied_by(read_table(split / "train/text").values())
        unseen += [text for position, text in enumerate(texts) if position not in seen]
    return SentenceIndex(unseen)


def _with_unique_ids(unlabelled: list[Utterance]) -> list[Utterance]:
    ids = Counter(each.id for each in unlabelled)
    if repeats := [key for key, count in ids.items() if count > 1]:
        raise InputError(f"several unlabelled utterances have the id {examples(repeats)}")
    return unlabelled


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
    """Any field of a supervision could hold the transcript, so only the pitch factor is kept."""
    texts = TableOnDisk()
    for cut in cuts:
        if (text := cut.supervisions[0].text) is not None:
            texts[cut.id] = " ".join(split_words(text))
        label = SupervisionSegment(cut.id, cut.recording.id, 0.0, cut.duration, cut.channel)
        if pitch := (cut.supervisions[0].custom or {}).get("pitch_factor"):
            label.custom = {"pitch_factor": pitch}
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
            "utt2spk": (label.speaker or cut.id) + perturbation_of(cut),
            "utt2age": (label.custom or {}).get("age"),
            "written": (label.custom or {}).get("written"),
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


def perturbation_of(cut: DataCut) -> str:
    """Such as "_sp0.9". It is empty for an original."""
    speeds = [step.factor for step in cut.recording.transforms or [] if hasattr(step, "factor")]
    pitch = (cut.supervisions[0].custom or {}).get("pitch_factor")
    return "".join(f"_sp{speed}" for speed in speeds) + (f"_pitch{pitch}" if pitch else "")
