import importlib
import itertools
import json
import logging
import sys

import click

from espnet_ext.errors import InputError

_DEFAULT = ("lfmmi", "training", "decoding", "features", "ivectors", "attention", "translation")
_NAMES = (*_DEFAULT, "commands", "gpu", "kaldi", "recipes", "scale", "whisper")
_OF_KALDI = ("training", "decoding", "features", "ivectors")


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(_NAMES))
@click.option("--json", "as_json", is_flag=True, help="One {name, peer, ratio} a line.")
def main(names: tuple[str, ...], as_json: bool) -> None:
    """Run the named benchmarks on an otherwise idle machine. See docs/speed.md."""
    results, sys.stdout = sys.stdout, sys.stderr  # importing ESPnet prints a notice
    logging.disable(logging.WARNING)
    causes = []
    groups = (_OF_KALDI if each == "kaldi" else [each] for each in names or _DEFAULT)
    for name in itertools.chain(*groups):
        try:
            for row in importlib.import_module(f"benchmarks.{name}").compare():
                print(json.dumps(row.summary()) if as_json else row, file=results, flush=True)
        except InputError as error:  # a missing peer does not cost the other rows
            causes.append(f"error: {name}: {error}")
    sys.exit("\n".join(causes) or None)


main(prog_name="benchmarks/run.sh")
