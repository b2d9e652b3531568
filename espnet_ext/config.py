"""YAML settings, checked against the signature of the class that takes them."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, get_type_hints

import yaml

from espnet_ext.errors import InputError, unknown_name
from espnet_ext.files import read_text, write_lines

_BASE_KEY = "based_on"


class _Loader(yaml.SafeLoader):
    """Reads `1e-3` as a number, where YAML 1.1 reads a string."""


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?\d+\.?\d*[eE][-+]?\d+$"), list("-+0123456789")
)


def read_yaml(path: Path) -> dict[str, Any]:
    """A file with `based_on: OTHER` is laid over that one."""
    *overlays, settings = _layers(path).values()
    for overlay in reversed(overlays):
        settings = based_on(settings, overlay)
        del settings[_BASE_KEY]
    return settings


def based_on(base: Mapping[str, Any], overlay: Mapping[str, Any]) -> dict[str, Any]:
    """In `overlay`, `key: null` removes a key. If it names another class, as in `encoder: blstm`,
    it inherits nothing of that class's section, `encoder_conf`.
    """
    replaced = {f"{key}_conf" for key, value in overlay.items() if value != base.get(key, value)}
    inherited = {key: value for key, value in base.items() if key not in replaced}
    return _without_nulls(laid_over(inherited, overlay))


def config_files(path: Path) -> list[Path]:
    """`path`, the file that it is based on, and so on. It may be one that is yet to be written."""
    return list(_layers(path)) if path.is_file() else [path]


def _layers(path: Path) -> dict[Path, dict[str, Any]]:
    layers = {path: _own_settings(path)}
    while name := layers[path].get(_BASE_KEY):
        base = (path.resolve().parent / str(name)).resolve()
        require(base.is_file(), f"{path} is based on {base}, which does not exist")
        require(base not in layers, f"{base} is based on itself")
        path, layers[base] = base, _own_settings(base)
    return layers


def laid_over(base: Mapping[str, Any], overlay: Mapping[str, Any]) -> dict[str, Any]:
    """Key by key, also inside a section such as `encoder_conf`."""
    merged = dict(base)
    for key, value in overlay.items():
        are_sections = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merged[key] | value if are_sections else value
    return merged


def write_yaml(path: Path, settings: Mapping[str, Any], comments: Iterable[str] = ()) -> None:
    text = yaml.safe_dump(dict(settings), sort_keys=False, allow_unicode=True)
    write_lines(path, [*comments, *text.splitlines()])


def _without_nulls(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: _without_nulls(value) if isinstance(value, dict) else value
        for key, value in settings.items()
        if value is not None
    }


def _own_settings(path: Path) -> dict[str, Any]:
    try:
        settings = yaml.load(read_text(path), _Loader) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(settings, dict):
        raise InputError(f"{path} must hold `key: value` lines")
    return settings


def build[Built](
    cls: Callable[..., Built], settings: Mapping[str, Any], where: object, **fixed: Any
) -> Built:
    """Call `cls(**settings, **fixed)`. An error about a key or a value names `where`."""
    from typeguard import TypeCheckError, check_type  # a recipe's plan is made without it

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


def load[Built](cls: Callable[..., Built], path: Path) -> Built:
    return build(cls, read_yaml(path), path)


def require(condition: bool, message: str) -> None:
    if not condition:
        raise InputError(message)
