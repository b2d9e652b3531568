"""What every kind of features offers to the rest of the project."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np

from espnet_ext.data.quiet_cuts import quietest_cuts
from espnet_ext.files import write_json

if TYPE_CHECKING:
    from torch import Tensor

FEATURES_FILE = "features.json"  # in a dump, a network's folder and a model folder
Clock = Callable[[float, Literal["left", "right"]], float]


class Features(ABC):
    """Turns (N,) samples in [-1, 1] into (T, size) frames.

    A kind is a frozen dataclass, whose fields are the keys of features.yaml. It defines `__call__`
    and these attributes, as fields or properties:

    Attributes:
        sample_rate: of the samples that it takes.
        frames_per_second: of the frames that it gives.
        size: the numbers in a frame.
        num_bins: the height of one spectrum, if a frame holds several side by side. Else `size`.
        is_spectrum: a frame's numbers are mel bands, so that convolutions, VTLP and a TTS apply.
        is_encoded: frames come from a pretrained encoder, and must be normalised before use.
    """

    is_spectrum: ClassVar[bool] = True
    is_encoded: ClassVar[bool] = False

    if TYPE_CHECKING:  # at run time, a property here would keep a kind from having such a field

        @property
        def sample_rate(self) -> int: ...
        @property
        def frames_per_second(self) -> float: ...
        @property
        def size(self) -> int: ...
        @property
        def num_bins(self) -> int: ...

    @abstractmethod
    def __call__(self, samples: np.ndarray, pitch_factor: float = 1.0) -> np.ndarray:
        """`pitch_factor` scales the pitch and the formants, and keeps the tempo."""

    @property
    def kind(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    def settings(self) -> dict[str, Any]:
        return {"kind": self.kind, **asdict(self)}  # type: ignore[call-overload]

    def write(self, folder: Path) -> None:
        write_json(folder / FEATURES_FILE, self.settings())

    def with_weights_in(self, folder: Path, device: str) -> Self:
        """For a kind that has weights beside its features.json."""
        return self

    def layers_to_tune(self) -> dict[str, Any] | None:
        """The settings of `TunedLayers`, if some layers train with the recogniser."""
        return None

    def frontend_conf(self) -> dict[str, Any]:
        """What tells two models' features apart. In ESPnet's keys, if ESPnet has this front end."""
        return self.settings()

    def stock_frontend_weights(self) -> dict[str, Tensor]:
        """Empty, unless stock ESPnet can compute these features."""
        return {}

    def pieces(self, frames: Tensor, longest: int) -> list[Tensor]:
        """Cut (T, size) at pauses, into pieces of at most `longest` frames."""
        loudness = frames[:, : self.num_bins].mean(1)
        return list(frames.tensor_split(quietest_cuts(loudness.numpy(force=True), longest)))

    def clock(self, samples: np.ndarray) -> Clock:
        """From a frame of `samples` to seconds. Where audio was cut out, `side` picks an end."""
        return lambda frame, side: float(frame) / self.frames_per_second
