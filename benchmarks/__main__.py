import importlib
import json
import sys

import click

from espnet_ext.errors import InputError

_DEFAULT = ("lfmmi", "attention", "translation")
_NAMES = (*_DEFAULT, "gpu", "kaldi", "scale", "whisper")


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(_NAMES))
@click.option("--json", "as_json", is_flag=True, help="One {name, peer, ratio} a line.")
def main(names: tuple[str, ...], as_json: bool) -> None:
    """Run the named benchmarks on an otherwise idle machine. See docs/speed.md."""
    results, sys.stdout = sys.stdout, sys.stderr  # importing ESPnet prints a notice
    try:
        for name in names or _DEFAULT:
            for row in importlib.import_module(f"benchmarks.{name}").compare():
                line = json.dumps(row._asdict() | {"ratio": row.ratio}) if as_json else row
                print(line, file=results, flush=True)
    except InputError as error:
        sys.exit(f"error: {error}")


main(prog_name="benchmarks/run.sh")
