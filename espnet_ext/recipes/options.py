"""A recipe's options: each is one dataclass field, with its default, help and check.

The field `labelled_share: float = option(1.0, "S", "what it does", check=SHARE)` is given as
`--labelled-share 0.5`, `--labelled_share 0.5` or `--labelled-share=0.5`. Its type says how the
value is read:

    bool           true or false, or no value for true
    list[X]        several values in one word: "0.9 1.0 1.1"
    dict[str, X]   NAME=VALUE, and the option may be repeated. A lone VALUE gets the name ""
    Path           relative to where the user is
    X | None       the empty word is None

As in Kaldi, a later option overrides an earlier one.
"""

import os
import re
import textwrap
from annotationlib import get_annotations
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin

from espnet_ext.config import require
from espnet_ext.errors import InputError, unknown_name

_NAMED_VALUE = re.compile(r"([A-Za-z0-9_]+)=(.*)", re.DOTALL)
_HELP_INDENT, _HELP_WIDTH = 32, 110


class Check(NamedTuple):
    """Of a value, or of each one in a list or dict."""

    passes: Callable[[Any], bool]
    requirement: str


def between(least: float, most: float) -> Check:
    return Check(lambda value: least <= value <= most, f"from {least:g} to {most:g}")


POSITIVE = Check(lambda value: value > 0, "above 0")
NOT_NEGATIVE = Check(lambda value: value >= 0, "0 or more")
SHARE = Check(lambda value: 0 < value <= 1, "above 0 and at most 1")


@dataclass(frozen=True)
class Option:
    """`exists` applies to paths. `unnamed` says whose a lone VALUE in a dict is."""

    placeholder: str
    help: str
    check: Check | None = None
    exists: bool = True
    unnamed: Literal["target", "source", "provider"] = "target"


def option(default: Any, placeholder: str, about: str, **more: Any) -> Any:
    metadata = {Option: Option(placeholder, about, **more)}
    if isinstance(default, list | dict):
        return field(default_factory=default.copy, metadata=metadata)
    return field(default=default, metadata=metadata)


def options_of(recipe: Any) -> dict[str, Option]:
    """Of a recipe or its class, by the name of the field."""
    return {each.name: each.metadata[Option] for each in fields(recipe) if each.metadata}


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def parse_options(recipe_class: Any, words: Sequence[str], called_from: Path) -> dict[str, Any]:
    options, rest = options_of(recipe_class), list(words)
    types: dict[str, Any] = {each.name: each.type for each in fields(recipe_class)}
    values: dict[str, Any] = {}
    while rest:
        flag, has_value, text = rest.pop(0).partition("=")
        require(flag.startswith("--"), f"unexpected argument '{flag}'; options start with --")
        name = flag[2:].replace("-", "_")
        if name not in options:
            raise InputError(unknown_name("option", flag, map(flag_of, options)))
        if not has_value:
            text = _take_value(name, types[name], rest)
        value = _Reader(flag, options[name].check, called_from).read(types[name], text)
        values[name] = values.get(name, {}) | value if isinstance(value, dict) else value
    return values


def help_text(recipe_class: Any) -> str:
    """The options are grouped by the class that declares them, under its summary line."""
    options, lines = options_of(recipe_class), [recipe_class.__doc__.partition("\n")[0]]
    defaults = {each.name: each.default for each in fields(recipe_class)}
    for owner in reversed(recipe_class.__mro__):
        names = [name for name in get_annotations(owner) if name in options]
        if names:
            lines.append("")
        for name in names:
            own = options.pop(name)
            about = own.help
            if type(defaults[name]) in (int, float, str) and defaults[name] != "":
                about += f" ({defaults[name]})"
            usage = f"  {flag_of(name)} {own.placeholder}  ".ljust(_HELP_INDENT)
            indent = " " * _HELP_INDENT
            lines += textwrap.wrap(
                about, _HELP_WIDTH, initial_indent=usage, subsequent_indent=indent
            )
    return "\n".join([*lines, "", "A rerun repeats only the steps whose inputs have changed."])


def _take_value(name: str, annotation: Any, rest: list[str]) -> str:
    following = rest[0] if rest else None
    if annotation is bool:
        return rest.pop(0) if following in ("true", "false") else "true"
    holds_options = name.endswith("_args")
    if following is None or (following.startswith("--") and not holds_options):
        raise InputError(f"{flag_of(name)} needs a value")
    return rest.pop(0)


@dataclass
class _Reader:
    flag: str
    check: Check | None
    called_from: Path

    def read(self, annotation: Any, text: str) -> Any:
        origin, inner = get_origin(annotation), get_args(annotation)
        if origin is dict:
            named = _NAMED_VALUE.fullmatch(text)
            name, text = named.groups() if named else ("", text)
            return {name: self.read(inner[1], text)}
        if origin is list:
            return list(dict.fromkeys(self.read(inner[0], word) for word in text.split()))
        if origin in (Union, UnionType) and NoneType in inner:
            return self.read(inner[0], text) if text else None
        value = self._single_value(annotation, text)
        if self.check and not self.check.passes(value):
            raise InputError(f"{self.flag} must be {self.check.requirement}, not '{text}'")
        return value

    def _single_value(self, annotation: Any, text: str) -> Any:
        if annotation is bool:
            return self._single_value(Literal["true", "false"], text) == "true"
        if get_origin(annotation) is Literal:
            *others, last = choices = get_args(annotation)
            listed = f"{', '.join(others)} or {last}"
            require(text in choices, f"{self.flag} must be {listed}, not '{text}'")
            return text
        if annotation is Path:
            require(bool(text), f"{self.flag} needs a path")
            return Path(os.path.normpath(self.called_from / text))
        try:
            return annotation(text)
        except ValueError:
            kind = "a whole number" if annotation is int else "a number"
            raise InputError(f"{self.flag} needs {kind}, not '{text}'") from None
