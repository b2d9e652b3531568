"""YAML settings, checked against the signature of the class that takes them."""

import inspect
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import yaml
from typeguard import TypeCheckError, check_type

from espnet_ext.errors import InputError, unknown_name
from espnet_ext.files import read_text

Built = TypeVar("Built")


class _Loader(yaml.SafeLoader):
    """Reads `1e-3` as a number, where YAML 1.1 reads a string."""


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?\d+\.?\d*[eE][-+]?\d+$"), list("-+0123456789")
)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        settings = yaml.load(read_text(path), _Loader) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(settings, dict):
        raise InputError(f"{path} must hold `key: value` lines")
    return settings


def build(
    cls: Callable[..., Built], settings: Mapping[str, Any], where: object, **fixed: Any
) -> Built:
    """Call `cls(**settings, **fixed)`, and blame a bad key or value on `where`."""
    known = [name for name in inspect.signature(cls).parameters if name not in fixed]
    types = get_type_hints(cls.__init__)  # type: ignore[misc]
    for key, value in settings.items():
        if key not in known:
            raise InputError(f"{where}: {unknown_name('key', key, known)}")
        try:
            check_type(value, types.get(key, Any))
        except TypeCheckError as error:
            raise InputError(f"{where}: {key}: {value!r}: {error}") from None
    try:
        return cls(**settings, **fixed)
    except (TypeError, ValueError) as error:
        raise InputError(f"{where}: {error}") from None


def load(cls: Callable[..., Built], path: Path) -> Built:
    return build(cls, read_yaml(path), path)


def require(condition: bool, message: str) -> None:
    if not condition:
        raise InputError(message)
