"""One row of a benchmark."""

from typing import Any, NamedTuple

from benchmarks.measure import Measured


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
