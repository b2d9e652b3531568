"""Importing the parts of ESPnet that would try the network."""

import importlib.util
from types import ModuleType
from unittest import mock


def import_offline(name: str) -> ModuleType:
    """ESPnet 202511 imports g2p_en, which starts downloads that stall a node without a network."""
    if importlib.util.find_spec("nltk") is None:
        return importlib.import_module(name)
    with mock.patch("nltk.download"):  # g2p_en has no switch for them
        return importlib.import_module(name)
