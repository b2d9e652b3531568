"""Lattice-free MMI: graphs, engines, the objective, the model and graph decoding."""

from typing import TYPE_CHECKING

from espnet_ext.lazy import lazy_attributes

if TYPE_CHECKING:
    from espnet_ext.lfmmi.graph import Graph
    from espnet_ext.lfmmi.likelihood import log_likelihood

__all__ = ["Graph", "log_likelihood"]
__getattr__ = lazy_attributes(__name__, {"Graph": "graph", "log_likelihood": "likelihood"})
