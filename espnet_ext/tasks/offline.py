"""Importing the parts of ESPnet that would try the network."""

import importlib.util
import sys
from types import ModuleType
from unittest import mock


def import_offline(name: str) -> ModuleType:
    """ESPnet's text tasks import g2p_en, whose downloads stall a node without a network."""
    if importlib.util.find_spec("nltk") is None:
        return importlib.import_module(name)
    with mock.patch("nltk.download"):
        return importlib.import_module(name)


def import_task(name: str) -> ModuleType:
    """Without packages that ESPnet would import for seconds, and our tasks do not use."""
    unused = "g2p_en", "tacotron_cleaner", "tacotron_cleaner.cleaners"
    absent = dict.fromkeys(unused, mock.Mock()) | {"transformers": None}
    absent = {key: value for key, value in absent.items() if key not in sys.modules}
    sys.modules.update(absent)  # type: ignore[arg-type]
    try:
        return importlib.import_module(name)
    finally:
        for key in absent:
            del sys.modules[key]
