"""Kaldi archives with their .scp index."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from omniio import kaldi

from espnet_ext.files import replacing


def write_archive(scp: Path, items: Iterable[tuple[str, np.ndarray]]) -> dict[str, tuple[int, ...]]:
    """Stream float32 `items` to an .ark beside `scp`, and return their shapes."""
    shapes = {}
    scp.unlink(missing_ok=True)  # an old index must not outlive its archive
    with (
        replacing(scp) as partial,
        open(partial, "w", encoding="utf-8") as index,
        open(scp.with_suffix(".ark").absolute(), "wb") as archive,
    ):
        for key, array in items:
            kaldi.save_ark(archive, {key: np.ascontiguousarray(array, np.float32)}, scp=index)
            shapes[key] = array.shape
    return shapes


def read_archive(scp: Path) -> Mapping[str, np.ndarray]:
    """A mapping that reads each array when it is asked for."""
    return kaldi.load_scp(str(scp))
