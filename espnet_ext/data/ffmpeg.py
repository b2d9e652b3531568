"""The sound of any audio or video file that FFmpeg decodes, through PyAV."""

import tempfile
import threading
from collections.abc import Hashable, Iterator
from typing import IO, Any, NamedTuple

import av
import numpy as np

from espnet_ext.errors import InputError

MAX_HOURS = 12
# FFmpeg gets an open file and no protocol, so a playlist cannot make it open anything else.
_ONLY_THIS_FILE = {"protocol_whitelist": "none"}
_FORMATS_THAT_STATE_A_LENGTH = {"mov", "matroska"}  # others estimate it from the bit rate
_SHORTEST_GAP_SECONDS, _LONGEST_GAP_SECONDS = 0.05, 600  # a longer one is a jump of the clock
_KEPT_BYTES, _FEWEST_KEPT, _MOST_KEPT = 1 << 30, 2, 64


class Decoded(NamedTuple):
    """`samples` is (N, channels), in a temporary file, so a long recording needs little memory."""

    samples: np.ndarray
    rate: int
    promised_seconds: float


_recent: dict[Hashable, Decoded] = {}
_lock = threading.Lock()


def decode_once(file: IO[bytes], identity: Hashable) -> Decoded:
    """Seeking in compressed audio is inexact, so segments are cut from the decoded whole."""
    with _lock:
        decoded = _recent.pop(identity) if identity in _recent else decode(file)
        _recent[identity] = decoded  # as the newest
        while len(_recent) > _MOST_KEPT or (
            len(_recent) > _FEWEST_KEPT
            and sum(each.samples.nbytes for each in _recent.values()) > _KEPT_BYTES
        ):
            del _recent[next(iter(_recent))]
        return decoded


def decode(file: IO[bytes]) -> Decoded:
    file.seek(0)
    try:
        with (
            av.open(file, "r", container_options=_ONLY_THIS_FILE) as media,
            tempfile.TemporaryFile() as store,
        ):
            stream: Any = media.streams.best("audio")
            if stream is None or stream.codec_context is None:
                raise InputError("It has no sound track that FFmpeg decodes")
            count = channels = rate = 0
            for block, rate in _blocks(media, stream):
                count, channels = count + len(block), block.shape[1]
                if count > MAX_HOURS * 3600 * rate:
                    raise InputError(f"It lasts over {MAX_HOURS} hours; convert it to FLAC")
                store.write(block.tobytes())
            if not count:
                raise InputError("It holds no samples")
            store.flush()
            samples = np.memmap(store, np.float32, "r", shape=(count, channels))
            return Decoded(samples, rate, _promised_seconds(media, stream))
    except av.FFmpegError as error:
        raise InputError(error.strerror) from None


def _blocks(media: Any, stream: Any) -> Iterator[tuple[np.ndarray, int]]:
    """(N, channels) samples and their rate, both as in the first frame.

    Silence fills a late start or a gap, so that times are those that a video player shows.
    """
    origin = (media.start_time or 0) / av.time_base
    rate, layout, form, converter, seconds = 0, None, None, None, 0.0
    for frame in _frames(media, stream):
        rate, layout = rate or frame.sample_rate, layout or frame.layout
        if form != (new_form := (frame.format.name, frame.layout.name, frame.sample_rate)):
            form, converter = new_form, av.AudioResampler("flt", layout, rate)
        gap = 0.0 if frame.time is None else frame.time - origin - seconds
        if _SHORTEST_GAP_SECONDS < gap < _LONGEST_GAP_SECONDS:
            seconds += gap
            yield np.zeros((round(gap * rate), layout.nb_channels), np.float32), rate
        seconds += frame.samples / frame.sample_rate
        for converted in converter.resample(frame):  # type: ignore[union-attr]
            yield converted.to_ndarray().reshape(-1, layout.nb_channels), rate


def _frames(media: Any, stream: Any) -> Iterator[Any]:
    for packet in media.demux(stream):
        try:
            yield from packet.decode()
        except av.InvalidDataError:  # such as the tag between two joined MP3 files
            continue


def _promised_seconds(media: Any, stream: Any) -> float:
    """0 if the header does not tell."""
    if _FORMATS_THAT_STATE_A_LENGTH.isdisjoint(media.format.name.split(",")):
        return 0.0
    if stream.duration:
        return float(stream.duration * stream.time_base)
    return (media.duration or 0) / av.time_base if len(media.streams) == 1 else 0.0
