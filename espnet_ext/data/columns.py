"""What the columns of a list of audio files mean, by their names."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from espnet_ext.config import require

# Names without case, spaces or punctuation. Where a list has several, the first here is taken.
_COLUMNS = {
    "path": "path audiopath audiofilepath filepath wavpath audiofile audiofilename wavfilename "
    "wavfile soundfile filename file audio wav recording clip",
    "text": "transcript transcription text sentence wrd words normalizedtext utterance",
    "id": "uttid utteranceid utt id",
    "speaker": "speaker speakerid speakername clientid spk spkid participant",
    "age": "age",
    "gender": "gender sex",
    "part": "split part set subset",
}
_TIMES = {
    "start": {"start", "starts", "begin", "beg", "onset", "from", "tmin", "xmin"},
    "end": {"end", "ends", "stop", "finish", "to", "tmax", "xmax"},
    "offset": {"offset"},
    "duration": {"duration", "dur"},
}
_SECONDS = {"s", "ss", "sec", "secs", "second", "seconds", "hh", "mm"}
_MILLISECONDS = {"ms", "msec", "millis", "milliseconds"}
_FILLERS = {"time", "timestamp", "seg", "segment", "utt", "utterance", "audio", "in", "at", "t"}
_BOUNDARIES = {"start", "begin", "onset", "end", "stop", "offset"}
_OTHER_TIMES = {"time", "times", "timestamp", "timestamps", "timecode", "t0", "t1", "t2"}


class Columns(NamedTuple):
    """`places` has the index of each column that is understood, by our name for it."""

    names: list[str]
    places: dict[str, int]

    def seconds_per_unit(self, column: str) -> float:
        words = _words(self.names[self.places[column]])
        # ELAN's "ss.msec" is seconds.
        return 0.001 if words & _MILLISECONDS and not words & _SECONDS else 1.0

    def unused(self) -> list[str]:
        used = self.places.values()
        return [name for index, name in enumerate(self.names) if name and index not in used]

    def unused_times(self) -> list[str]:
        """The columns that look like times, if the boundaries of segments are not all known.

        Raises if one looks like such a boundary, as the wrong speech would be read.
        """
        if {"start", "end"} <= self.places.keys() or {"start", "duration"} <= self.places.keys():
            return []
        for name in self.unused():
            require(
                not _words(name) & _BOUNDARIES or "date" in _words(name),
                f"the column '{name}' looks like a time. Name it `start` or `end` and give "
                "seconds, or remove it",
            )
        times = _OTHER_TIMES.union(*_TIMES.values())
        return [name for name in self.unused() if _words(name) & times]


def columns_named(names: Sequence[str]) -> Columns | None:
    """None if no column names audio files."""
    plain = [re.sub(r"\(.*\)|[\W_]", "", name).lower() for name in names]
    places = {
        column: plain.index(found[0])
        for column, aliases in _COLUMNS.items()
        if (found := [alias for alias in aliases.split() if alias in plain])
    }
    return Columns(list(names), places | _time_places(names)) if "path" in places else None


def _time_places(names: Sequence[str]) -> dict[str, int]:
    places: dict[str, int] = {}
    for index, name in enumerate(names):
        words = _words(name) - _FILLERS - _SECONDS - _MILLISECONDS
        for column, aliases in _TIMES.items():
            if len(words) == 1 and words <= aliases:
                places.setdefault(column, index)
    if "offset" in places:  # the end of an onset, or else NeMo's start
        places.setdefault("end" if "start" in places else "start", places.pop("offset"))
    if "start" not in places:
        places.pop("duration", None)
    return places


def _words(name: str) -> set[str]:
    """Those of `Begin Time - ss.msec`, `start_ms`, `startTime` or `starttime`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return set(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])time", " time", spaced)))
