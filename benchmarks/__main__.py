import itertools
import logging
import sys

import click

from benchmarks.reporting import report

_DEFAULT = ("lfmmi", "training", "decoding", "features", "ivectors", "attention", "translation")
_ON_REQUEST = (
    "alignment",
    "commands",
    "fine_tuning",
    "gpu",
    "kaldi",
    "long_inputs",
    "recipes",
    "scale",
    "threads",
    "whisper",
)
_NAMES = (*_DEFAULT, *_ON_REQUEST)
_OF_KALDI = ("training", "decoding", "features", "ivectors")


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(_NAMES))
@click.option("--json", "as_json", is_flag=True, help="One {name, peer, ratio} a line.")
def main(names: tuple[str, ...], as_json: bool) -> None:
    """Run the named benchmarks on an otherwise idle machine. See docs/speed.md."""
    logging.disable(logging.WARNING)
    groups = (_OF_KALDI if each == "kaldi" else [each] for each in names or _DEFAULT)
    modules = [f"benchmarks.{name}" for name in itertools.chain(*groups)]
    if failed := report(modules, as_json):
        sys.exit(f"error: rows failed in {', '.join(failed)}, for the reasons above")


main(prog_name="benchmarks/run.sh")
