"""Speech recognition from little transcribed speech, on ESPnet."""

from typing import TYPE_CHECKING

from espnet_ext.lazy import lazy_attributes

if TYPE_CHECKING:
    from espnet_ext.recognizer import Recognizer
    from espnet_ext.tasks.stock import register

__version__ = "0.4.0"
__all__ = ["Recognizer", "register"]
__getattr__ = lazy_attributes(__name__, {"Recognizer": "recognizer", "register": "tasks.stock"})
