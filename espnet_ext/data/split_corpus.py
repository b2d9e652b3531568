"""Check a corpus, clean its transcripts, and make the dev and test sets that it lacks."""

import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from espnet_ext.config import require
from espnet_ext.data.checks import checked
from espnet_ext.data.leaks import LeakLog, count_heard, count_repeated
from espnet_ext.data.long_recordings import long_transcribed, with_long_unlabelled_cut
from espnet_ext.data.manifests import read_manifests
from espnet_ext.data.parts import held_out_sets_in, write_utterances
from espnet_ext.data.splits import hold_out, without_copies_of
from espnet_ext.data.tables import read_table, write_table
from espnet_ext.data.utterance import MAX_TRAINING_SECONDS, Source, Utterance, is_test
from espnet_ext.errors import InputError, examples
from espnet_ext.progress import note, warn
from espnet_ext.text.cleaner import Cleaner
from espnet_ext.text.ngram import RESERVED_WORDS
from espnet_ext.text.normalize import split_words
from espnet_ext.text.orthography import Cleaning, what_is_removed

HELD_OUT_SHARE = 0.1
Parts = dict[str, list[Utterance]]


@dataclass(frozen=True)
class Splitting:
    """What a recipe asks of a corpus.

    Attributes:
        is_target: it is scored, so it needs a test set.
        uses_unlabelled: keep the speech without transcripts, and add that of `more_unlabelled`.
        cut_transcribed: cuts the utterances of over `max_seconds`, which are otherwise left out.
    """

    is_target: bool = False
    max_seconds: float = MAX_TRAINING_SECONDS
    cleaning: Cleaning = field(default_factory=Cleaning)
    uses_unlabelled: bool = False
    more_unlabelled: Path | None = None
    cut_transcribed: Callable[[Source, list[Utterance], Cleaner, float], Source] | None = None


def split_corpus(
    manifests: Path, output: Path, wanted: Splitting, memory: Path, log: LeakLog, corpus: str
) -> None:
    """Write cleaner.json, and a folder for each of train, dev, test* and unlabelled.

    `memory` is the table of each utterance's part in earlier runs. It is brought up to date.
    """
    parts = _usable_parts(manifests, wanted)
    cleaner = _clean(parts, wanted.cleaning)
    earlier = read_table(memory) if memory.exists() else {}
    given = len(parts["train"])
    drawn = _complete(parts, wanted.is_target, earlier)
    if empty := [name for name, own in parts.items() if not own and name != "unlabelled"]:
        raise InputError(f"{manifests}: too few usable utterances; {examples(empty)} is empty")
    placed = {each.id: name for name in ("train", *drawn) for each in parts[name]}
    write_table(memory, earlier | placed)
    if drawn:
        route = f"utterances of {corpus} that would be on both sides of its split"
        log.add(route, given - len(placed), given, "left out")
        if len(placed) < given:
            note(f"{given - len(placed)} utterances are unused, as another part repeats them")
    for name in filter(is_test, parts) if wanted.is_target else ():
        _report_overlap(parts, name, log, corpus)
    cleaner.write(output)
    for name, utterances in parts.items():
        write_utterances(output / name, utterances)


def remember_parts_of(prepared: Path, memory: Path) -> None:
    """Start `memory` from a corpus that release 0.3.0 prepared, which kept no such table."""
    parts = [prepared / "train", *held_out_sets_in(prepared)]
    if not memory.exists() and all((part / "text").exists() for part in parts):
        write_table(memory, {key: part.name for part in parts for key in read_table(part / "text")})


def _usable_parts(manifests: Path, wanted: Splitting) -> Parts:
    source = read_manifests(manifests)
    names = list(source.parts())
    require("train" in names, f"{manifests} has no transcribed train part, only: {examples(names)}")
    used = {name for name in names if name in ("train", "dev") or is_test(name)}
    if unused := sorted({*names} - used - {"unlabelled"}):
        warn(f"only train, dev and test* are used, not {examples(unused)}")
    if wanted.uses_unlabelled:
        used.add("unlabelled")
    if wanted.more_unlabelled:
        more = read_manifests(wanted.more_unlabelled).utterances
        source.utterances += [replace(each, part="unlabelled") for each in more]
    source = Source([each for each in source.utterances if each.part in used], source.faults)
    source = with_long_unlabelled_cut(source, wanted.max_seconds)
    if wanted.cut_transcribed and long_transcribed(source, wanted.max_seconds):
        source = checked(source, None)[0]  # so that cutting meets only audio that can be read
        if long := long_transcribed(source, wanted.max_seconds):
            lines = [line for each in source.utterances for line in (each.text or "").splitlines()]
            cleaner = replace(wanted.cleaning, normalize=True).cleaner_for(lines)
            source = wanted.cut_transcribed(source, long, cleaner, wanted.max_seconds)
    parts = checked(source, wanted.max_seconds)[0].usable().parts()
    return {name: parts.get(name, []) for name in sorted(used)}


def _clean(parts: Parts, cleaning: Cleaning) -> Cleaner:
    """Put the transcripts in their final form, and say what that took out of them."""
    transcribed = [each for own in parts.values() for each in own if each.text is not None]
    sentences = [split_words(each.text or "") for each in transcribed]
    reserved = Counter(word for words in sentences for word in words if word in RESERVED_WORDS)
    written = [" ".join(word for word in words if word not in reserved) for words in sentences]
    cleaner = cleaning.cleaner_for(written)
    is_all_capitals = " ".join(map(cleaner.without_tags, written)).isupper()
    for each, text in zip(transcribed, written, strict=True):
        each.text = cleaner(text) if cleaning.normalize else text
        if cleaning.normalize and not is_all_capitals and each.text != text:
            each.written = cleaner.as_written(text)
    if reserved:
        warn(f"these symbols are reserved in Kaldi's graphs, and are removed: {_listed(reserved)}")
    if cleaning.normalize and (removed := what_is_removed(written, cleaner)):
        note(f"removed from the transcripts: {_listed(removed)}. --letters keeps a mark")
    if cleaner.letters:
        note(f"these marks count as letters: {' '.join(map(_visible, cleaner.letters))}")
    if not cleaner.word_boundaries:
        note("the transcripts have no spaces between words, so results are tuned and given as CER")
    return cleaner


def _listed(counts: Counter[str]) -> str:
    """Every mark, and the commonest tags."""
    ranked = [
        f"{_visible(name)} ({count})" for name, count in counts.most_common() if len(name) == 1
    ]
    tags = [f"{name} ({count})" for name, count in counts.most_common() if len(name) > 1]
    return ", ".join([*ranked, examples(tags, 10)] if tags else ranked)


def _visible(mark: str) -> str:
    return mark if mark.isprintable() else unicodedata.name(mark, ascii(mark))


def _complete(parts: Parts, needs_test: bool, earlier: dict[str, str]) -> list[str]:
    """Draw the missing sets from the training set, and return their names."""
    missing = ["test"] if needs_test and not any(map(is_test, parts)) else []
    missing += [] if "dev" in parts else ["dev"]
    for name in missing:
        held_before = {key for key, part in earlier.items() if part == name}
        parts["train"], parts[name] = hold_out(
            parts["train"], HELD_OUT_SHARE, earlier.keys() - held_before, held_before
        )
    if missing == ["dev"]:
        tested = (each for name in filter(is_test, parts) for each in parts[name])
        parts["dev"] = without_copies_of(tested, parts["dev"]) or parts["dev"]
    return missing


def _report_overlap(parts: Parts, name: str, log: LeakLog, corpus: str) -> None:
    """A corpus's own split stands, so that results can be compared with published ones."""
    test = parts[name]
    for kind, count in (("sentence", count_repeated), ("speaker", count_heard)):
        shared = count(test, parts["train"])
        route = f"utterances of {corpus}/{name} whose {kind} is in its training set"
        log.add(route, shared, len(test), "kept")
        if shared:
            note(f"{shared} of {len(test)} utterances of {name} have a {kind} that train has too")
