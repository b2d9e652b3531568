"""Finding the kind of features that a config or a folder names."""

import importlib
import pkgutil
from pathlib import Path
from typing import Any

from espnet_ext.config import build, read_yaml
from espnet_ext.errors import InputError, unknown_name
from espnet_ext.features import kinds
from espnet_ext.features.interface import FEATURES_FILE, Features

KINDS = [module.name for module in pkgutil.iter_modules(kinds.__path__)]
# Release 0.3.0 wrote no kind, but always all keys. The first of these that a file has tells it.
_KIND_BY_KEY = {
    "second": "encoder_pair",
    "pretrained": "encoder",
    "centroids": "fbank",
    "window_ms": "log_mel",
}


def read_features(path: Path, device: str = "cpu", default_kind: str | None = None) -> Features:
    """`path` is a features.yaml, or a features.json or its folder."""
    file = path / FEATURES_FILE if path.is_dir() else path
    settings = read_yaml(file)
    if file.suffix == ".json":
        default_kind = _kind_by_keys(settings) or default_kind
    kind = settings.pop("kind", default_kind)
    if kind not in KINDS:
        raise InputError(f"{file}: {unknown_name('kind', kind, KINDS)}")
    return build(_class_of(kind), settings, file).with_weights_in(file.parent, device)


def _kind_by_keys(settings: dict[str, Any]) -> str | None:
    return next((kind for key, kind in _KIND_BY_KEY.items() if key in settings), None)


def _class_of(kind: str) -> type[Features]:
    module = importlib.import_module(f"{kinds.__name__}.{kind}")
    classes = (each for each in vars(module).values() if isinstance(each, type))
    return next(x for x in classes if issubclass(x, Features) and x.__module__ == module.__name__)
