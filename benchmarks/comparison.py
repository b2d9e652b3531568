"""One row of a benchmark."""

import traceback
from collections.abc import Callable
from typing import Any, NamedTuple

from benchmarks.measure import Measured
from espnet_ext.errors import InputError


class Comparison(NamedTuple):
    name: str
    peer: str
    ours: Measured
    theirs: Measured
    remark: str = ""

    def summary(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "peer": self.peer,
            "ratio": self.theirs.seconds / self.ours.seconds,
            "seconds": self.ours.seconds,
            "peer_seconds": self.theirs.seconds,
            "megabytes": self.ours.megabytes,
            "peer_megabytes": self.theirs.megabytes,
            "remark": self.remark,
        }

    def __str__(self) -> str:
        ours, theirs = (f"{x.seconds:.3g} s, {x.megabytes:.0f} MB" for x in self[2:4])
        ratio = f"{self.summary()['ratio']:.1f} times as fast"
        return f"{self.name}: {ours}; {self.peer} {theirs}: {ratio}. {self.remark}".rstrip()


class Failure(NamedTuple):
    """A row whose two sides disagree, or that could not be measured."""

    name: str
    cause: str

    @classmethod
    def of(cls, name: str, error: Exception) -> Failure:
        if isinstance(error, InputError):  # such as a missing peer
            return cls(name, str(error))
        return cls(name, "".join(traceback.format_exception(error)).rstrip())


Row = Comparison | Failure


def attempt(name: str, compare: Callable[..., Comparison], *arguments: Any) -> Row:
    """The row `compare(name, *arguments)`, or its failure, so that later rows still run."""
    try:
        return compare(name, *arguments)
    except Exception as error:
        return Failure.of(name, error)
