"""Long recordings. Untranscribed ones are cut here, and the others by `alignment.cutting`."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from espnet_ext.data.utterance import MAX_TRAINING_SECONDS, Fault, Source, Utterance
from espnet_ext.errors import InputError

_UNCUT_SECONDS = 30  # all that Whisper reads
_RATE = 16000


def with_long_unlabelled_cut(source: Source, max_seconds: float = MAX_TRAINING_SECONDS) -> Source:
    result = replace(source, utterances=[], faults=list(source.faults))
    for each in source.utterances:
        try:
            own = list(_stretches(each)) if _is_too_long(each, max_seconds) else [each]
        except InputError as error:
            result.faults.append(Fault(each.part, f"{each.id}: {error}"))
            continue
        if not own:
            result.faults.append(Fault(each.part, f"{each.id}: no speech is found in it"))
        result.utterances += own
    return result


def _is_too_long(utterance: Utterance, max_seconds: float) -> bool:
    """Cutting loses a transcript that was withheld, which an oracle system could train on."""
    longest = max_seconds if utterance.text else min(max_seconds, _UNCUT_SECONDS)
    return utterance.part == "unlabelled" and utterance.seconds() > longest


def _stretches(whole: Utterance) -> Iterator[Utterance]:
    from espnet_ext.data.segmenter import stretches_of_speech  # which check-data seldom needs

    for first, samples in stretches_of_speech(whole.blocks(_RATE), _RATE):
        yield part_of(whole, first / _RATE, (first + len(samples)) / _RATE, None)


def part_of(whole: Utterance, start: float, end: float, text: str | None) -> Utterance:
    """`start` and `end` count from the start of `whole`."""
    from espnet_ext.data.manifests import segment_cut  # takes a second

    start, end = whole.start + start, whole.start + end
    key, recording = f"{whole.id}-{round(100 * start):07}", whole.recording or whole.id
    cut = whole.cut and segment_cut(key, whole.cut.recording, start, end, whole.cut.channel)
    return replace(whole, id=key, start=start, end=end, text=text, recording=recording, cut=cut)


def long_transcribed(source: Source, max_seconds: float = MAX_TRAINING_SECONDS) -> list[Utterance]:
    """Those that are too long to train on. One that cannot be opened is reported elsewhere."""
    found = []
    for each in source.utterances:
        longest = MAX_TRAINING_SECONDS if each.part == "dev" else max_seconds
        with suppress(InputError):
            if each.text and each.part in ("train", "dev") and each.seconds() > longest:
                found.append(each)
    return found
