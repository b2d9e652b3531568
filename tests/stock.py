"""Stock ESPnet's modules, which its two releases keep in different places."""

import importlib
import importlib.util


def legacy(name):
    package = "espnet2.legacy" if importlib.util.find_spec("espnet2.legacy") else "espnet"
    return importlib.import_module(f"{package}.nets.{name}")
