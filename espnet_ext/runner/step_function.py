"""Functions as steps. A signature gives the command line, and the files that are read and written.

    @step
    def tokens(config: Config, texts: Sequence[Input], output: Output, *, size: int = 50) -> None:

makes the command `espnet-ext step tokens CONFIG TEXTS... OUTPUT [--size N]`, and
`tokens.planned(...)` describes a call of it for a plan. Parameters after `*` are options.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import click

from espnet_ext.config import config_files
from espnet_ext.runner.plan import Work


class _Role(Enum):
    INPUT = auto()
    CONFIG = auto()
    OUTPUT = auto()
    RESUMED_OUTPUT = auto()


# Each is a file or a folder. The runner does not follow a plain `Path`.
Input = Annotated[Path, _Role.INPUT]
Config = Annotated[Path, _Role.CONFIG]  # an input, with the files that it is `based_on`
Output = Annotated[Path, _Role.OUTPUT]
ResumedOutput = Annotated[Path, _Role.RESUMED_OUTPUT]  # not cleared before the step runs again
# For `*espnet_options`: words that are passed on as they are. Any Path among them is an input.
EspnetOption = Annotated[str | Path, _Role.INPUT]


@dataclass
class StepFunction[**Parameters]:
    function: Callable[Parameters, None]
    version: int

    @property
    def name(self) -> str:
        return self.function.__name__.replace("_", "-")

    def __call__(self, *arguments: Parameters.args, **options: Parameters.kwargs) -> None:
        self.function(*arguments, **options)

    def planned(self, *arguments: Parameters.args, **options: Parameters.kwargs) -> Work:
        work = Work(["espnet-ext", "step", self.name], version=self.version)
        values = self._signature.bind(*arguments, **options).arguments
        passed_on: list[str] = []
        for name, value in values.items():
            parameter = self._signature.parameters[name]
            if parameter.kind is parameter.VAR_POSITIONAL:
                passed_on = _words(value)
                _add_files(work, Sequence[parameter.annotation], value)  # type: ignore[name-defined]
            elif value != parameter.default:
                work.command += _words_for(parameter, value)
                _add_files(work, parameter.annotation, value)
        work.command += passed_on
        return work

    def as_command(self) -> click.Command:
        parameters = self._signature.parameters.values()
        passes_on = any(each.kind is each.VAR_POSITIONAL for each in parameters)

        def call(**values: Any) -> None:
            arguments = []
            for each in parameters:
                if each.kind is each.POSITIONAL_OR_KEYWORD:
                    arguments.append(values.pop(each.name))
                elif each.kind is each.VAR_POSITIONAL:
                    arguments += values.pop(each.name)
            self.function(*arguments, **values)  # type: ignore[call-arg]

        return click.Command(
            self.name,
            context_settings={"ignore_unknown_options": passes_on},
            callback=call,
            params=list(map(_click_parameter, parameters)),
            help=self.function.__doc__,
        )

    @cached_property
    def _signature(self) -> inspect.Signature:
        return inspect.signature(self.function)


def step[**Parameters](function: Callable[Parameters, None]) -> StepFunction[Parameters]:
    return StepFunction(function, version=1)


def version[**Parameters](
    number: int,
) -> Callable[[StepFunction[Parameters]], StepFunction[Parameters]]:
    """Raise a step's version when it computes something else from the same inputs."""
    return lambda original: StepFunction(original.function, number)


def _flag(parameter: inspect.Parameter) -> str:
    return "--" + parameter.name.replace("_", "-")


def _without_none(annotation: Any) -> Any:
    if get_origin(annotation) in (Union, UnionType):
        return next(each for each in get_args(annotation) if each is not NoneType)
    return annotation


def _words(value: Any) -> list[str]:
    if isinstance(value, list | tuple):
        return [word for item in value for word in _words(item)]
    return [str(value)]


def _words_for(parameter: inspect.Parameter, value: Any) -> list[str]:
    if parameter.kind is not parameter.KEYWORD_ONLY:
        return _words(value)
    if parameter.annotation is bool:
        return [_flag(parameter)]
    items = value if get_origin(parameter.annotation) is Sequence else [value]
    return [word for item in items for word in [_flag(parameter), *_words(item)]]


def _marked_paths(annotation: Any, value: Any) -> Iterator[tuple[_Role, Path]]:
    annotation = _without_none(annotation)
    origin, inner = get_origin(annotation), get_args(annotation)
    if origin is Annotated and isinstance(value, Path):
        yield inner[1], value
    elif origin is Sequence:
        for item in value:
            yield from _marked_paths(inner[0], item)
    elif origin is tuple:
        for item_annotation, item in zip(inner, value, strict=True):
            yield from _marked_paths(item_annotation, item)


def _add_files(work: Work, annotation: Any, value: Any) -> None:
    for role, path in _marked_paths(annotation, value):
        if role is _Role.INPUT:
            work.inputs.append(path)
        elif role is _Role.CONFIG:
            work.inputs += config_files(path)
        else:
            work.outputs.append(path)
            work.resumes |= role is _Role.RESUMED_OUTPUT


def _click_parameter(parameter: inspect.Parameter) -> click.Parameter:
    if parameter.kind is parameter.VAR_POSITIONAL:
        return click.Argument([parameter.name], nargs=-1, type=click.UNPROCESSED)
    if parameter.annotation is bool:
        return click.Option([_flag(parameter)], is_flag=True)
    is_repeated = get_origin(parameter.annotation) is Sequence
    kind = _click_type(get_args(parameter.annotation)[0] if is_repeated else parameter.annotation)
    if parameter.kind is not parameter.KEYWORD_ONLY:
        return click.Argument([parameter.name], type=kind, nargs=-1 if is_repeated else 1)
    if parameter.default is parameter.empty:
        return click.Option([_flag(parameter)], type=kind, multiple=is_repeated, required=True)
    return click.Option(
        [_flag(parameter)], type=kind, multiple=is_repeated, default=parameter.default
    )


def _click_type(annotation: Any) -> Any:
    annotation = _without_none(annotation)
    origin, inner = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return click.Path(exists=inner[1] in (_Role.INPUT, _Role.CONFIG), path_type=Path)
    if origin is tuple:
        return click.Tuple(list(map(_click_type, inner)))
    if origin is Literal:
        return click.Choice(inner)
    return click.Path(path_type=Path) if annotation is Path else annotation
