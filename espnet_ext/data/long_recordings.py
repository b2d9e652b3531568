"""Long untranscribed recordings as utterances that can be trained on."""

from collections.abc import Iterator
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
    # These imports take a second, which check-data mostly need not wait for.
    from espnet_ext.data.manifests import segment_cut
    from espnet_ext.data.segmenter import stretches_of_speech

    for first, samples in stretches_of_speech(whole.blocks(_RATE), _RATE):
        start = whole.start + first / _RATE
        end, key = start + len(samples) / _RATE, f"{whole.id}-{round(100 * start):07}"
        cut = whole.cut and segment_cut(key, whole.cut.recording, start, end, whole.cut.channel)
        recording = whole.recording or whole.id
        yield replace(whole, id=key, start=start, end=end, text=None, recording=recording, cut=cut)
