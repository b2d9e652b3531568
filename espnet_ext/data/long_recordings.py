"""Long untranscribed recordings as utterances that can be trained on."""

from collections.abc import Iterable
from dataclasses import replace

from espnet_ext.data.manifests import cut_of, segment_cut
from espnet_ext.data.segmenter import stretches_of_speech
from espnet_ext.data.utterance import Fault, Source, Utterance
from espnet_ext.errors import InputError
from espnet_ext.progress import note

_UNCUT_SECONDS = 30  # all that Whisper reads
_RATE = 16000


def with_long_unlabelled_cut(source: Source, max_seconds: float) -> Source:
    result, recordings, stretches = replace(source, utterances=[], faults=list(source.faults)), 0, 0
    for each in source.utterances:
        if not _is_too_long(each, max_seconds):
            result.utterances.append(each)
            continue
        try:
            own = list(_stretches(each))
        except InputError as error:
            result.faults.append(Fault(each.part, f"{each.id}: {error}"))
            continue
        if not own:
            result.faults.append(Fault(each.part, f"{each.id}: no speech is found in it"))
        result.utterances += own
        recordings, stretches = recordings + bool(own), stretches + len(own)
    if recordings:
        note(f"{recordings} long untranscribed recordings are cut into {stretches} utterances")
    return result


def _is_too_long(utterance: Utterance, max_seconds: float) -> bool:
    """Cutting loses a transcript that was withheld, which an oracle system could train on."""
    longest = max_seconds if utterance.text else min(max_seconds, _UNCUT_SECONDS)
    return utterance.part == "unlabelled" and cut_of(utterance).duration > longest


def _stretches(whole: Utterance) -> Iterable[Utterance]:
    for first, samples in stretches_of_speech(whole.blocks(_RATE), _RATE):
        start = whole.start + first / _RATE
        end, key = start + len(samples) / _RATE, f"{whole.id}-{round(100 * start):07}"
        cut = whole.cut and segment_cut(key, whole.cut.recording, start, end, whole.cut.channel)
        recording = whole.recording or whole.id
        yield replace(whole, id=key, start=start, end=end, text=None, recording=recording, cut=cut)
