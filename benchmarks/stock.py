"""Stock ESPnet's modules, which its two releases keep in different places."""

import importlib
import importlib.util
from typing import Any


def legacy(name: str) -> Any:
    package = "espnet2.legacy" if importlib.util.find_spec("espnet2.legacy") else "espnet"
    return importlib.import_module(f"{package}.nets.{name}")
