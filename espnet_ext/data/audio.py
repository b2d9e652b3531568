"""Any audio as mono float32 at the rate that a model wants."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import soxr

from espnet_ext.config import require
from espnet_ext.data.sound_files import name_of, open_audio, promised_seconds

# Of a recording in several formats, the first here is read.
_SOUND = (
    ".wav .flac .aif .aiff .aifc .au .bwf .caf .rf64 .w64 .sph .shn .wv .ape .mp3 .oga .ogg .opus "
    ".m4a .m4b .aac .ac3 .amr .awb .dss .gsm .mka .mp2 .spx .weba .wma"
)
_VIDEO = (
    ".mp4 .mov .mkv .webm .3gp .3g2 .asf .avi .dv .flv .m2ts .m4v .mpeg .mpg .mts .mxf .ogv .ts "
    ".vob .wmv"
)
AUDIO_SUFFIXES = (*_SOUND.split(), *_VIDEO.split())
MAX_HOURS = 4
OVERSHOOT_SECONDS = 0.5  # what Kaldi's extract-segments forgives
_BLOCK_FRAMES = 1 << 20
NO_SAMPLES = np.zeros(0, np.float32)
_CANCELLED_ENERGY = 0.1  # the sum of two unrelated channels keeps all of their energy


def read_audio(
    audio: Path | bytes, rate: int, start: float = 0.0, end: float | None = None
) -> np.ndarray:
    """(N,) samples."""
    return np.concatenate([NO_SAMPLES, *audio_blocks(audio, rate, start, end)])


def audio_blocks(
    audio: Path | bytes, rate: int, start: float = 0.0, end: float | None = None
) -> Iterator[np.ndarray]:
    """The same in pieces, each mixed down and resampled as it is read, to bound the memory."""
    with open_audio(audio) as sound:
        own_rate, name = sound.samplerate, name_of(audio)
        require_within(name, sound.frames / own_rate, start, end)
        first = round(start * own_rate)
        left = (sound.frames if end is None else min(round(end * own_rate), sound.frames)) - first
        require(
            left <= MAX_HOURS * 3600 * own_rate,
            f"{name} lasts over {MAX_HOURS} hours; cut it, or name segments of it",
        )
        if first:
            sound.seek(first)
        stream = soxr.ResampleStream(own_rate, rate, 1) if own_rate != rate else None
        while len(block := sound.read(min(left, _BLOCK_FRAMES), "float32", always_2d=True)):
            left -= len(block)
            yield stream.resample_chunk(mix_down(block)) if stream else mix_down(block)
        if stream:
            yield stream.resample_chunk(NO_SAMPLES, last=True)


def finite(blocks: Iterable[np.ndarray], name: str = "the audio") -> Iterator[np.ndarray]:
    for block in blocks:
        require_finite(block, name)
        yield block


def require_finite(samples: np.ndarray, name: str) -> None:
    require(bool(np.isfinite(samples).all()), f"{name} has NaN or infinite samples")


def mix_down(samples: np.ndarray) -> np.ndarray:
    """(N, channels) -> (N,), the mean. A channel that would cancel the first is inverted."""
    channels = samples.shape[1]
    if channels == 1:
        return samples[:, 0]
    with np.errstate(invalid="ignore", over="ignore"):  # callers report such samples
        products = samples.T @ samples
        apart = products[0, 0] + products.diagonal()
        together = apart + 2 * products[0]
        signs = np.where(together < _CANCELLED_ENERGY * apart, -1, 1)
        return samples @ (signs / channels).astype(samples.dtype)


def require_whole(path: Path, end: float | None) -> None:
    """Refuse a file that stops before its header says, unless `end` is before that point."""
    with open_audio(path) as sound:
        seconds, promised = sound.frames / sound.samplerate, promised_seconds(sound, path)
    require(
        min(end or promised, promised) < seconds + OVERSHOOT_SECONDS,
        f"{path} is cut off after {seconds:.2f} s of {promised:.2f} s; copy it again",
    )


def require_within(path: Path | str, seconds: float, start: float, end: float | None) -> None:
    is_inside = start < seconds or not start
    require(
        is_inside and (end or 0) < seconds + OVERSHOOT_SECONDS,
        f"the segment lies outside {path}, which lasts {seconds:.2f} s",
    )


def resample(samples: np.ndarray, rate: float, new_rate: float) -> np.ndarray:
    return samples if rate == new_rate else soxr.resample(samples, rate, new_rate)


def is_audio(path: Path) -> bool:
    """By its name. Video counts too."""
    return path.suffix.lower() in AUDIO_SUFFIXES and path.name[0] != "."
