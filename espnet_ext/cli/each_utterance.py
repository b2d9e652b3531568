"""Applying a command to many utterances, so that one bad file does not cost the others."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import click

from espnet_ext.data.sources import Utterance, find_utterances
from espnet_ext.errors import InputError, examples


def for_each_utterance(inputs: Sequence[Path], action: Callable[[Utterance], None]) -> None:
    failed = []
    with tempfile.TemporaryDirectory() as pipe_output:
        utterances = find_utterances(inputs, Path(pipe_output))
        for utterance in utterances:
            try:
                action(utterance)
            except (InputError, FileNotFoundError, PermissionError) as error:
                click.echo(f"{utterance.id}: {error}", err=True)
                failed.append(utterance.id)
    if failed:
        raise InputError(f"{len(failed)} of {len(utterances)} inputs failed: {examples(failed)}")
