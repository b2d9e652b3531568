"""Finding the utterances that cannot be used."""

from collections import defaultdict
from collections.abc import Container
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from espnet_ext.config import require
from espnet_ext.data.audio import OVERSHOOT_SECONDS, finite, require_whole, require_within
from espnet_ext.data.sound_files import open_audio
from espnet_ext.data.utterance import MAX_TRAINING_SECONDS, Fault, Source, Utterance, is_test
from espnet_ext.errors import InputError
from espnet_ext.progress import with_progress

MIN_SECONDS = 0.1
_AT_ONCE = 256


def checked(
    source: Source,
    max_seconds: float | None = MAX_TRAINING_SECONDS,
    threads: int = 1,
    will_be_cut: Container[str] = (),
) -> tuple[Source, dict[str, float]]:
    """Decode all the audio. Return the source with its faults, and each part's usable seconds."""
    result = replace(source, utterances=[], faults=list(source.faults))
    seconds: dict[str, float] = defaultdict(float)
    utterances = source.utterances

    def measure(each: Utterance) -> float | Fault:
        return _seconds_or_fault(None if each.id in will_be_cut else max_seconds, each)

    with ThreadPoolExecutor(threads) as pool:
        groups = (utterances[n : n + _AT_ONCE] for n in range(0, len(utterances), _AT_ONCE))
        outcomes = (outcome for group in groups for outcome in pool.map(measure, group))
        for each, outcome in zip(utterances, with_progress(outcomes, len(utterances)), strict=True):
            if isinstance(outcome, Fault):
                result.faults.append(outcome)
            else:
                result.utterances.append(each)
                seconds[each.part] += outcome
    return result, seconds


def _seconds_or_fault(max_seconds: float | None, utterance: Utterance) -> float | Fault:
    try:
        return _seconds(utterance, max_seconds)
    except InputError as error:
        return Fault(utterance.part, f"{utterance.id}: {' '.join(str(error).split())[:400]}")


def _seconds(utterance: Utterance, max_seconds: float | None) -> float:
    path, part = Path(utterance.path), utterance.part
    require(utterance.text is not None or part == "unlabelled", "it has no transcript")
    with open_audio(path) as sound:
        rate, whole = sound.samplerate, sound.frames / sound.samplerate
    require(whole > 0, f"{path} is empty")
    require_whole(path, utterance.end)
    if utterance.cut is None:
        require_within(path, whole, utterance.start, utterance.end)
    seconds = utterance.seconds_in(whole)
    require(seconds > 0, "it lasts 0 s")
    if max_seconds and not is_test(part):
        longest = MAX_TRAINING_SECONDS if part == "dev" else max_seconds
        require(
            MIN_SECONDS <= seconds <= longest,
            f"it lasts {seconds:.2f} s, but training needs {MIN_SECONDS} to {longest:g} s",
        )
    found = sum(map(len, finite(utterance.blocks(rate), str(path)))) / rate
    require(found > seconds - OVERSHOOT_SECONDS, f"{path} is cut off after {found:.2f} s")
    return seconds
