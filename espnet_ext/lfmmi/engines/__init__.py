"""The interface that both engines implement, and their lookup by name."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, NamedTuple, Protocol, cast

from espnet_ext.errors import InputError, unknown_name

if TYPE_CHECKING:
    from torch import Tensor

    from espnet_ext.lfmmi.graph import Graph

ENGINES = ("native", "k2")


class Scores(NamedTuple):
    """Utterance b is `rows[starts[b] : starts[b] + lengths[b]]`, so padding is optional."""

    rows: Tensor  # (N, P) float32 or float64, contiguous, detached
    starts: Tensor  # (B,) on the CPU
    lengths: Tensor  # (B,) on the CPU


class GraphTables(NamedTuple):
    """One graph for each utterance: `Graph.table`s, padded as ESPnet's loader pads them."""

    tables: Tensor  # (B, R, 4)
    lengths: Tensor  # (B,)


class Posteriors(NamedTuple):
    log_likelihood: Tensor  # (B,) float64; -inf where no path fits the utterance
    occupancy: Tensor  # (N, P), its gradient; 0 in padding and where no path fits


class Engine(Protocol):
    def shared_graph(self, graph: Graph, scores: Scores, leak: float) -> Posteriors:
        """Forward-backward of every utterance over one graph, such as a denominator."""

    def own_graphs(self, graphs: GraphTables, scores: Scores) -> Posteriors:
        """Forward-backward of each utterance over its own graph, such as a numerator."""


def load_engine(name: str) -> Engine:
    if name not in ENGINES:
        raise InputError(unknown_name("engine", name, ENGINES))
    if name == "k2":
        try:
            importlib.import_module("k2")
        except ImportError as error:
            raise InputError(
                f"the k2 engine needs k2, which does not import ({error}). "
                "Install it with `espnet-ext install-k2`, or use the native engine"
            ) from None
    return cast(Engine, importlib.import_module(f"{__name__}.{name}"))
