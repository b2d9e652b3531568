"""Finding the utterances of a part that cannot be used."""

from lhotse.cut.data import DataCut

from espnet_ext.data.manifests import cut_audio
from espnet_ext.errors import InputError, examples
from espnet_ext.progress import warn, with_progress

MIN_SECONDS = 0.1
MAX_TRAINING_SECONDS = 120.0  # a numerator's memory grows with the square of the length


def is_test(name: str) -> bool:
    return name.startswith("test")


def checked(part: str, cuts: list[DataCut], max_seconds: float) -> list[DataCut]:
    """Leave faulty utterances out, except from a test set, where that would flatter the score."""
    found = ((cut.id, _fault(cut, part, max_seconds)) for cut in with_progress(cuts, len(cuts)))
    faults = {key: f"{key}: {fault}" for key, fault in found if fault}
    listing = "\n".join(faults.values())
    if faults and is_test(part):
        raise InputError(f"mend or remove {len(faults)} utterances of {part}:\n{listing}")
    if faults:
        print(listing)
        warn(f"{len(faults)} utterances are left out of {part}: {examples(faults.values(), 2)}")
    return [cut for cut in cuts if cut.id not in faults]


def _fault(cut: DataCut, part: str, max_seconds: float) -> str | None:
    source = cut.recording.sources[0].source
    if cut.supervisions[0].text is None and part != "unlabelled":
        return "it has no transcript"
    if cut.recording.num_samples == 0:
        return f"{source} is missing, empty or not audio"
    if cut.end > cut.recording.duration + 1e-3 or cut.duration <= 0:
        return f"it lies outside {source}, which lasts {cut.recording.duration:.2f} s"
    max_seconds = MAX_TRAINING_SECONDS if part == "dev" else max_seconds
    if not is_test(part) and not MIN_SECONDS <= cut.duration <= max_seconds:
        limits = f"{MIN_SECONDS} to {max_seconds:g} s"
        return f"it lasts {cut.duration:.2f} s, and training takes {limits}"
    try:
        cut_audio(cut, cut.sampling_rate)
    except InputError as error:
        return " ".join(str(error).split())[:300]
    return None
