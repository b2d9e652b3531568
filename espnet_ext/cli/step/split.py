from pathlib import Path

import click

from espnet_ext.cli.options import FOLDER, PATH
from espnet_ext.cli.step.options import leak_log_option
from espnet_ext.data.checks import MAX_TRAINING_SECONDS
from espnet_ext.data.leaks import leak_log
from espnet_ext.data.split_corpus import Splitting, remember_parts_of, split_corpus
from espnet_ext.text.orthography import Cleaning


@click.command()
@click.argument("manifests", type=FOLDER)
@click.argument("output", type=PATH)
@click.option("--target", is_flag=True, help="It is scored, so it needs a test set.")
@click.option(
    "--max-seconds", type=click.FloatRange(1, MAX_TRAINING_SECONDS), default=MAX_TRAINING_SECONDS
)
@click.option("--normalize", is_flag=True, help="Lower case, without punctuation or tags.")
@click.option("--letters", default="", help="Marks that are letters.")
@click.option("--not-letters", default="", help="Marks that are not.")
@click.option("--with-unlabelled", is_flag=True, help="Keep the speech without transcripts.")
@click.option("--unlabelled", type=FOLDER, help="Manifests of more such speech.")
@click.option("--prepared", type=PATH, help="Where an earlier release may have put its parts.")
@leak_log_option
def command(
    manifests: Path,
    output: Path,
    target: bool,
    max_seconds: float,
    normalize: bool,
    letters: str,
    not_letters: str,
    with_unlabelled: bool,
    unlabelled: Path | None,
    prepared: Path | None,
    leaks: Path | None,
) -> None:
    """OUTPUT.parts remembers the part of each utterance from one run to the next."""
    memory = output.with_name(f"{output.name}.parts")
    if prepared:
        remember_parts_of(prepared, memory)
    cleaning = Cleaning(normalize, letters, not_letters)
    wanted = Splitting(target, max_seconds, cleaning, with_unlabelled, unlabelled)
    with leak_log(leaks) as log:
        split_corpus(manifests, output, wanted, memory, log, output.name)
