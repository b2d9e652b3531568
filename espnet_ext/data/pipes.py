"""Running the commands of a wav.scp, which may come from a stranger."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO

from espnet_ext.config import require
from espnet_ext.data.decoders import DECODERS
from espnet_ext.errors import InputError

# A word that a shell would only unquote: it has no variable, pattern, redirection or the like.
_WORD = r"""(?![#~])(?:[^\s|&;<>()$`*?\\'"]|'[^']*'|"[^"$`\\]*"|\\.)+"""
_TOKEN = re.compile(rf"(?P<silencer>2>\s*/dev/null(?![^\s|]))|(?P<word>{_WORD})|(?P<bar>\|)|\S+")


class _MissingError(InputError):
    """A file or a program is not there, so allowing commands is not the remedy."""


def run_pipe(command: str, folders: Sequence[Path], output: Path, allow_commands: bool) -> None:
    """Write the standard output of `command` to `output`.

    Args:
        command: an entry of a wav.scp, without its last `|`.
        folders: the Kaldi directory and those above it that may have come with it.
        output: the file to write.
        allow_commands: whether bash may run a command that does more than decode audio.
    """
    try:
        stages = [_checked(words, folders) for words in _split(command)]
    except InputError as error:
        if allow_commands:
            _run(command, [["bash", "-o", "pipefail", "-c", command]], output, Path.cwd())
            return
        is_missing = isinstance(error, _MissingError)
        remedy = "" if is_missing else ". If you trust this command, give --allow-commands"
        raise InputError(f"`{command} |` was not run: {error}{remedy}") from None
    with tempfile.TemporaryDirectory() as empty_folder:
        _run(command, stages, output, Path(empty_folder))


def _split(command: str) -> list[list[str]]:
    """The words of each program in a pipeline."""
    stages: list[list[str]] = [[]]
    for token in _TOKEN.finditer(command):
        if token["word"]:
            stages[-1] += shlex.split(token["word"])
        elif token["bar"]:
            stages.append([])
        elif not token["silencer"]:  # errors are shown only if the command fails
            raise InputError(f"'{token[0]}' needs a shell")
    require(all(stages), "a `|` has no program before it")
    return stages


def _checked(words: list[str], folders: Sequence[Path]) -> list[str]:
    name = Path(words[0]).name
    require(name in DECODERS, f"{words[0]} is not one of the decoders {', '.join(DECODERS)}")
    arguments = DECODERS[name](words[1:], partial(_input_file, folders))
    return [_program(words[0], folders), *arguments]


def _input_file(folders: Sequence[Path], name: str) -> str:
    if name in ("-", "/dev/stdin"):
        return "-"
    if file := _find(name, folders):
        return str(file)
    require(not re.match(r"\||\w+:|/dev/", name), f"{name} is not a local file")
    raise _MissingError(f"there is no file {name}")


def _find(name: str, folders: Sequence[Path]) -> Path | None:
    places = (folder / name for folder in (Path.cwd(), *folders))
    return next(filter(os.path.isfile, places), None)


def _program(word: str, folders: Sequence[Path]) -> str:
    """The program to run, which is never one that came with the data."""
    name, suspicion = Path(word).name, f"the program {word} may have come with the data"
    installed = shutil.which(name)
    named = _find(word, folders) if "/" in word else None
    if named and not (installed and named.samefile(installed)):
        # /proc/self/cwd looks absolute, but it is the current folder, wherever that is.
        is_fixed = Path(word).is_absolute() and "cwd" not in named.parts
        is_near = any(_is_inside(named, x) for x in folders if not _holds_everything(x))
        require(
            is_fixed and not is_near and not _is_inside(named, folders[0]),
            f"{suspicion}, and is not on PATH",
        )
        return str(named)
    # A path from another computer is left aside for the program that is installed here.
    if not installed:
        raise _MissingError(f"{name} is not installed, or not on PATH")
    require(
        Path(installed).is_absolute() and not _is_inside(Path(installed), folders[0]), suspicion
    )
    return installed


def _is_inside(file: Path, folder: Path) -> bool:
    """A link counts both where it lies and where it leads."""
    places = file.resolve(), file.parent.resolve()
    return any(place.is_relative_to(folder.resolve()) for place in places)


def _holds_everything(folder: Path) -> bool:
    """Home, the folders above it, and /opt are not downloads."""
    folder = folder.resolve()
    return folder == Path("/opt") or Path.home().resolve().is_relative_to(folder)


def _run(command: str, stages: list[list[str]], output: Path, folder: Path) -> None:
    """The programs run one after the other, and each reads what the one before it wrote."""
    output.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as files:
        between = [files.enter_context(tempfile.TemporaryFile()) for _ in stages[1:]]
        sinks: list[IO[bytes]] = [*between, files.enter_context(open(output, "wb"))]
        source: IO[bytes] | int = subprocess.DEVNULL
        for words, sink in zip(stages, sinks, strict=True):
            run = subprocess.run(
                words, stdin=source, stdout=sink, stderr=subprocess.PIPE, cwd=folder, check=False
            )
            if run.returncode:
                cause = run.stderr.decode(errors="replace").strip()
                raise InputError(f"`{command} |` failed: {cause}")
            os.lseek(sink.fileno(), 0, os.SEEK_SET)
            source = sink
