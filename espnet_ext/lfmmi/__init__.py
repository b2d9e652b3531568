"""Lattice-free MMI: graphs, engines, the objective, the model and graph decoding."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from espnet_ext.lfmmi.graph import Graph
    from espnet_ext.lfmmi.likelihood import log_likelihood

__all__ = ["Graph", "log_likelihood"]
_HOMES = {"Graph": "graph", "log_likelihood": "likelihood"}


def __getattr__(name: str) -> Any:
    # On demand, so that building graphs does not pay for importing torch.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
