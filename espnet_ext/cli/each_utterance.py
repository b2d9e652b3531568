"""Applying a command to many utterances, so that one bad file does not cost the others."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click
import numpy as np

from espnet_ext.cli.output_files import OutputFiles
from espnet_ext.data.audio import finite, require_whole
from espnet_ext.data.file_names import printable
from espnet_ext.data.sources import read_source
from espnet_ext.data.utterance import Source, Utterance
from espnet_ext.errors import InputError, examples
from espnet_ext.progress import warn


class Inputs:
    def __init__(self, source: Source, pipe_output: Path) -> None:
        self._pipe_output = pipe_output
        self.utterances, self.failures = source.utterances, len(source.faults)
        self.total = len(source.utterances) + len(source.faults)
        self.seconds: dict[str, float] = {}
        source.show_notes()
        for fault in source.faults:
            click.echo(printable(fault.message), err=True)

    def is_piped(self, audio: Path) -> bool:
        """Whether a command in `wav.scp` wrote this file, which is then about to be removed."""
        return audio.is_relative_to(self._pipe_output)

    @contextmanager
    def going_on_after(self, utterance_id: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            click.echo(f"{utterance_id}: {printable(str(error))}", err=True)
            self.failures += 1

    def blocks(self, utterance: Utterance, rate: int) -> Iterator[np.ndarray]:
        """If it cannot be read to its end, that is reported, and it gets no entry in `seconds`."""
        with self.going_on_after(utterance.id):
            count = 0
            for block in finite(utterance.blocks(rate), utterance.path):
                count += len(block)
                yield block
            _warn_if_cut_off(utterance)
            self.seconds[utterance.id] = count / rate


def write_or_print(
    inputs: Inputs,
    results: Iterable[tuple[str, Iterable[str]]],
    folder: Path | None,
    form: str,
    overwrite: bool,
) -> None:
    """Each utterance's lines, by its id. Existing files are refused before any result is taken."""
    ids = [each.id for each in inputs.utterances]
    files = OutputFiles(folder, f".{form}", ids, overwrite) if folder else None
    for key, lines in results:
        if files:
            with inputs.going_on_after(key):
                files.write(key, lines)
        else:
            click.echo("".join(f"{line}\n" for line in lines), nl=False)


def _warn_if_cut_off(utterance: Utterance) -> None:
    try:
        require_whole(Path(utterance.path), utterance.end)
    except InputError as error:
        warn(printable(str(error)))


@contextmanager
def reading(paths: Sequence[Path], allow_commands: bool, tiers: str | None) -> Iterator[Inputs]:
    """Fails at the end if any input did."""
    with tempfile.TemporaryDirectory() as pipes:
        source = Source.joined(
            read_source(x, Path(pipes, str(n)), allow_commands, tiers) for n, x in enumerate(paths)
        )
        if repeats := [key for key, n in Counter(x.id for x in source.utterances).items() if n > 1]:
            raise InputError(
                f"several inputs have the id {examples(repeats)}; rename or separate them"
            )
        yield (inputs := Inputs(source, Path(pipes)))
    if inputs.failures:
        raise InputError(f"{inputs.failures} of {inputs.total} inputs failed")
