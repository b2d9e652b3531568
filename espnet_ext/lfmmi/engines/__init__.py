"""The interface that both engines implement, and their lookup by name."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Protocol, cast

from espnet_ext.errors import InputError, unknown_name

if TYPE_CHECKING:
    from espnet_ext.lfmmi.engines.batch import GraphTables, Posteriors, Scores
    from espnet_ext.lfmmi.graph import Graph

ENGINES = ("native", "k2")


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
