"""Speech recognition from little transcribed speech, on ESPnet."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from espnet_ext.recognizer import Recognizer
    from espnet_ext.tasks.registry import register

__version__ = "0.1.0"
__all__ = ["Recognizer", "register"]
_HOMES = {"Recognizer": "recognizer", "register": "tasks.registry"}


def __getattr__(name: str) -> Any:
    # On demand, so that commands which need neither torch nor ESPnet start at once.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
