"""Any audio as mono float32 at the rate that a model wants."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile
import soxr

from espnet_ext.config import require
from espnet_ext.errors import InputError

AUDIO_SUFFIXES = frozenset(
    {".aif", ".aiff", ".au", ".flac", ".mp3", ".oga", ".ogg", ".opus", ".sph", ".wav"}
)
UNREADABLE_SUFFIXES = frozenset({".3gp", ".aac", ".amr", ".m4a", ".mp4", ".webm", ".wma"})
MAX_HOURS = 4
OVERSHOOT_SECONDS = 0.5  # what Kaldi's extract-segments forgives
_BLOCK_FRAMES = 1 << 20


@contextmanager
def open_audio(path: Path) -> Iterator[soundfile.SoundFile]:
    try:
        with (
            open(path, "rb", 0) as file,
            soundfile.SoundFile(file.fileno(), closefd=False) as sound,
        ):
            yield sound
    except soundfile.LibsndfileError as error:
        remedy = "Convert it to WAV or FLAC, as with ffmpeg"
        cause = remedy if path.suffix.lower() in UNREADABLE_SUFFIXES else error.error_string
        raise InputError(f"{path} is not readable audio. {cause}") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None


def read_audio(path: Path, rate: int, start: float = 0.0, end: float | None = None) -> np.ndarray:
    """(N,) samples. Blocks are mixed down and resampled as they are read, to bound the memory."""
    with open_audio(path) as sound:
        own_rate = sound.samplerate
        require_within(path, sound.frames / own_rate, start, end)
        first = round(start * own_rate)
        left = (sound.frames if end is None else min(round(end * own_rate), sound.frames)) - first
        require(
            left <= MAX_HOURS * 3600 * own_rate,
            f"{path} lasts over {MAX_HOURS} hours; cut it, or name segments of it",
        )
        if first:
            sound.seek(first)
        stream = soxr.ResampleStream(own_rate, rate, 1) if own_rate != rate else None
        blocks = [np.zeros(0, np.float32)]
        while len(block := sound.read(min(left, _BLOCK_FRAMES), "float32", always_2d=True)):
            left -= len(block)
            blocks.append(stream.resample_chunk(block.mean(1)) if stream else block.mean(1))
        return np.concatenate(
            [*blocks, stream.resample_chunk(blocks[0], True)] if stream else blocks
        )


def require_within(path: Path, seconds: float, start: float, end: float | None) -> None:
    is_inside = start < seconds or not start
    require(
        is_inside and (end or 0) < seconds + OVERSHOOT_SECONDS,
        f"the segment lies outside {path}, which lasts {seconds:.2f} s",
    )


def resample(samples: np.ndarray, rate: float, new_rate: float) -> np.ndarray:
    return samples if rate == new_rate else soxr.resample(samples, rate, new_rate)


def is_audio(path: Path) -> bool:
    """By its name. Formats that we cannot read count too, so that they are reported."""
    suffix = path.suffix.lower()
    return (suffix in AUDIO_SUFFIXES or suffix in UNREADABLE_SUFFIXES) and path.name[0] != "."
