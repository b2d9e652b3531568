"""A transducer from pdf + 1 to output labels, as flat arrays for the search."""

import struct
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from kaldifst import StdVectorFst as Fst
from numba import njit

from espnet_ext.errors import InputError

_SIGNATURE = struct.pack("<ii6si8sii", 2125659606, 6, b"vector", 8, b"standard", 2, 0)
_HEADER = struct.Struct("<Qqqq")  # properties, start state, number of states, number of arcs
ARC = np.dtype([("input", "<u4"), ("output", "<i4"), ("cost", "<f4"), ("target", "<u4")])


class SearchGraph(NamedTuple):
    """State s has arcs[bounds[2s] : bounds[2s + 1]] with epsilon input, then those with a pdf."""

    arcs: np.ndarray  # of ARC
    bounds: np.ndarray  # (2S + 1,)
    final: np.ndarray  # (S,) costs
    start: int
    num_pdfs: int

    @classmethod
    def read(cls, path: Path) -> SearchGraph:
        """From OpenFst's binary form. kaldifst could only hand over one arc at a time."""
        data, offset = path.read_bytes(), len(_SIGNATURE) + _HEADER.size
        if data.startswith(_SIGNATURE) and len(data) > offset and (len(data) - offset) % 4 == 0:
            _, start, states, _ = _HEADER.unpack_from(data, len(_SIGNATURE))
            fields = np.frombuffer(data, "<u4", offset=offset)
            if 0 <= start < states <= len(fields) // 3:
                rows = np.empty(((len(fields) - 3 * states) // 4, 4), np.uint32)
                bounds, final = np.zeros(2 * states + 1, np.int64), np.empty(states, np.uint32)
                if _unpack(fields, rows, bounds, final):
                    arcs = rows.view(ARC)[:, 0]
                    num_pdfs = int(arcs["input"].max(initial=0))
                    return cls(arcs, bounds, final.view(np.float32), start, num_pdfs)
        raise InputError(
            f"{path} is damaged, or is not an OpenFst vector FST without symbol tables"
        )

    @classmethod
    def of(cls, fst: Fst) -> SearchGraph:
        with tempfile.NamedTemporaryFile() as file:
            fst.write(file.name)
            return cls.read(Path(file.name))


@njit(cache=True)
def _unpack(fields: np.ndarray, rows: np.ndarray, bounds: np.ndarray, final: np.ndarray) -> bool:
    """Each state is its final cost, a 64-bit count, and that many arcs. False if they overrun."""
    at = filled = 0
    for state in range(len(final)):
        final[state], count = fields[at], int(fields[at + 1])
        at += 3
        if filled + count > len(rows):
            return False
        for emitting in range(2):
            for first in range(at, at + 4 * count, 4):
                if fields[first + 3] >= len(final):
                    return False
                if (fields[first] > 0) == emitting:
                    for column in range(4):
                        rows[filled, column] = fields[first + column]
                    filled += 1
            bounds[2 * state + 1 + emitting] = filled
        at += 4 * count
    return at == len(fields)
