"""Any audio as mono float32 at the rate that a model wants."""

from pathlib import Path

import numpy as np
import soundfile
import soxr

from espnet_ext.errors import InputError

AUDIO_SUFFIXES = frozenset(
    {".aif", ".aiff", ".au", ".flac", ".mp3", ".oga", ".ogg", ".opus", ".sph", ".wav"}
)
_BLOCK_FRAMES = 1 << 20


def read_audio(path: Path, rate: int) -> np.ndarray:
    """(N,) samples. Blocks are mixed down as they are read, to bound the memory."""
    try:
        with open(path, "rb") as file, soundfile.SoundFile(file) as sound:
            blocks = [np.zeros(0, np.float32)]
            while len(block := sound.read(_BLOCK_FRAMES, "float32", always_2d=True)):
                blocks.append(block.mean(1))
            return resample(np.concatenate(blocks), sound.samplerate, rate)
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path} is not readable audio: {error.error_string}") from None


def resample(samples: np.ndarray, rate: float, new_rate: float) -> np.ndarray:
    return samples if rate == new_rate else soxr.resample(samples, rate, new_rate)
