"""The one kind of audio file that Kaldi reads as we do: mono WAV of 16-bit integers."""

import struct
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import soundfile

from espnet_ext.data.audio import mix_down
from espnet_ext.data.sound_files import open_audio

_BLOCK_FRAMES = 1 << 20
_FULL_SCALE = 1 << 15


def is_kaldi_wav(path: Path) -> bool:
    with open_audio(path) as sound:
        if (sound.format, sound.subtype, sound.channels) != ("WAV", "PCM_16", 1):
            return False
        data_bytes = 2 * sound.frames
    # Kaldi trusts the sizes in the header, and does not skip the padding after an odd chunk.
    with open(path, "rb") as file:
        if file.read(12)[:4] != b"RIFF":
            return False
        while len(header := file.read(8)) == 8:
            name, size = struct.unpack("<4sI", header)
            if name == b"data":
                return size == data_bytes
            if size % 2:
                return False
            file.seek(size, 1)
    return False


def convert_for_kaldi(path: Path, output: Path) -> None:
    """Mix the whole file down, at its own rate."""

    def blocks() -> Iterator[np.ndarray]:
        with open_audio(path) as sound:
            while len(block := sound.read(_BLOCK_FRAMES, "float32", always_2d=True)):
                yield np.nan_to_num(mix_down(block), posinf=0, neginf=0)

    with open_audio(path) as sound:
        rate = sound.samplerate
    write_kaldi_wav(output, blocks, rate)


def write_kaldi_wav(path: Path, blocks: Callable[[], Iterable[np.ndarray]], rate: int) -> None:
    """`blocks` is called twice: sound with peaks over 1 is made quieter, as it would clip."""
    peak = max([1.0, *(float(np.abs(block).max(initial=0)) for block in blocks())])
    path.parent.mkdir(parents=True, exist_ok=True)
    with soundfile.SoundFile(path, "w", rate, 1, "PCM_16") as sound:
        for block in blocks():
            scaled = np.round(block * (_FULL_SCALE / peak))
            sound.write(scaled.clip(-_FULL_SCALE, _FULL_SCALE - 1).astype(np.int16))
