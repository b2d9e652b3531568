"""Opening audio: with libsndfile where it reads the whole file, and otherwise with FFmpeg."""

import io
import mmap
import os
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, cast

import numpy as np
import soundfile

from espnet_ext.errors import InputError

_UNKNOWN_FRAMES = 1 << 62  # libsndfile's length of a FLAC file that was written to a pipe
_UNKNOWN_BYTES = 0x7FFF0000  # programs that write WAV to a pipe give a size from here up
_SHORT_CHUNK = re.compile(r"^ *(?:data|SSND|Data Size) *: (\d+) \(should be (\d+)\)", re.MULTILINE)
_SPHERE_HEADER_BYTES = 1024
_MP3_TRAILER_BYTES = 512  # room for tags after the last frame
_OGG_PAGE_BYTES, _OGG_SERIAL = 1 << 16, slice(14, 18)


class DecodedSound:
    """What FFmpeg decoded, with the part of SoundFile's interface that we use."""

    format = subtype = "FFMPEG"

    def __init__(self, samples: np.ndarray, samplerate: int, promised_seconds: float) -> None:
        self.samplerate, self.promised_seconds = samplerate, promised_seconds
        self.frames, self.channels = samples.shape
        self._samples, self._position = samples, 0

    def seek(self, frame: int) -> None:
        self._position = frame

    def read(self, frames: int, dtype: str, always_2d: bool) -> np.ndarray:
        block = np.array(self._samples[self._position : self._position + frames], dtype)
        self._position += len(block)
        # The pages that were read would count as our memory, and add up to the whole recording.
        cast(mmap.mmap, self._samples.base).madvise(mmap.MADV_DONTNEED)
        return block


type Sound = soundfile.SoundFile | DecodedSound


@contextmanager
def open_audio(audio: Path | bytes) -> Iterator[Sound]:
    """`audio` is a file, or the content of one."""
    try:
        with io.BytesIO(audio) if isinstance(audio, bytes) else open(audio, "rb", 0) as file:
            sound = _through_libsndfile(file)
            if sound is None:
                yield _through_ffmpeg(file, audio)
            else:
                with sound:
                    yield sound if sound.frames else _with_true_length(sound, file, audio)
    except soundfile.LibsndfileError as error:
        raise InputError(f"{name_of(audio)} is not readable audio. {error.error_string}") from None
    except OSError as error:
        raise InputError(f"{name_of(audio)} cannot be read: {error.strerror}") from None


def name_of(audio: Path | bytes) -> str:
    return "the given data" if isinstance(audio, bytes) else str(audio)


def promised_seconds(sound: Sound, path: Path) -> float:
    """The length in the header, which is more than there is if the file was cut off."""
    if isinstance(sound, DecodedSound):
        return sound.promised_seconds
    seconds = sound.frames / sound.samplerate
    if sound.format == "NIST":  # libsndfile reports only the samples that are there
        with open(path, "rb") as file:
            count = re.search(rb"\nsample_count -i (\d+)", file.read(_SPHERE_HEADER_BYTES))
        return int(count[1]) / sound.samplerate if count else seconds
    if sizes := _SHORT_CHUNK.search(sound.extra_info):
        promised, present = map(int, sizes.groups())
        if present and promised < _UNKNOWN_BYTES:
            return seconds * promised / present
    return seconds


def _through_libsndfile(file: IO[bytes]) -> soundfile.SoundFile | None:
    source = file if isinstance(file, io.BytesIO) else file.fileno()
    try:
        sound = soundfile.SoundFile(source, closefd=False)
    except soundfile.LibsndfileError:
        return None
    if _would_stop_early(sound, file):
        sound.close()
        return None
    return sound


def _through_ffmpeg(file: IO[bytes], audio: Path | bytes) -> DecodedSound:
    from espnet_ext.data import ffmpeg  # PyAV is slow to import

    try:
        if isinstance(audio, bytes):
            return DecodedSound(*ffmpeg.decode(file))
        status = os.fstat(file.fileno())
        identity = audio, status.st_ino, status.st_size, status.st_mtime_ns
        return DecodedSound(*ffmpeg.decode_once(file, identity))
    except InputError as error:
        raise InputError(f"{name_of(audio)} is not readable audio. {error}") from None


def _with_true_length(empty: Sound, file: IO[bytes], audio: Path | bytes) -> Sound:
    """A recorder that loses power leaves a length of 0 in the header."""
    with suppress(InputError):
        return _through_ffmpeg(file, audio)
    return empty


def _would_stop_early(sound: soundfile.SoundFile, file: IO[bytes]) -> bool:
    if sound.format not in ("MP3", "OGG"):
        return sound.frames >= _UNKNOWN_FRAMES
    position = file.tell()
    is_whole = _states_its_length(file) if sound.format == "MP3" else _is_one_stream(file)
    file.seek(position)
    return not is_whole


def _is_one_stream(ogg: IO[bytes]) -> bool:
    """Joined files have other serial numbers in their first and last pages."""
    ogg.seek(0)
    first = ogg.read(_OGG_SERIAL.stop)
    ogg.seek(max(ogg.seek(0, os.SEEK_END) - _OGG_PAGE_BYTES, 0))
    tail = ogg.read()
    return tail[tail.rfind(b"OggS\0") :][_OGG_SERIAL] == first[_OGG_SERIAL]


def _states_its_length(mp3: IO[bytes]) -> bool:
    """Whether a Xing frame covers the whole file."""
    size = mp3.seek(0, os.SEEK_END)
    mp3.seek(0)
    head, start = mp3.read(10), 0
    if head.startswith(b"ID3"):  # its size has 7 bits in each byte
        start = 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(head[6:])))
    mp3.seek(start)
    xing = re.search(rb"(?:Xing|Info)(.{12})", mp3.read(64), re.DOTALL)
    if not xing:
        return False
    flags, _, covered = struct.unpack(">III", xing[1])
    has_frames_and_bytes = flags & 0b11 == 0b11
    return has_frames_and_bytes and start + covered + _MP3_TRAILER_BYTES >= size
