"""Importing the parts of ESPnet that would try the network."""

import importlib.util
from types import ModuleType
from unittest import mock


def import_offline(name: str) -> ModuleType:
    """ESPnet's text tasks import g2p_en, whose downloads stall a node without a network."""
    if importlib.util.find_spec("nltk") is None:
        return importlib.import_module(name)
    with mock.patch("nltk.download"):
        return importlib.import_module(name)
