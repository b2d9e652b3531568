from pathlib import Path

import click

from espnet_ext.cli.options import PATH
from espnet_ext.data.manifests import write_manifests
from espnet_ext.data.sources import read_source, set_aside_untranscribed
from espnet_ext.progress import note


@click.command()
@click.argument("source", type=PATH)
@click.argument("output", type=PATH)
@click.option("--unlabelled", is_flag=True, help="It is taken as audio alone.")
def command(source: Path, output: Path, unlabelled: bool) -> None:
    found = read_source(source, output / "piped").usable()
    set_aside_untranscribed(found)
    if not unlabelled and (count := len(found.parts().get("unlabelled", []))):
        note(f"{count} utterances have no transcript, and only FixMatch learns from those")
    write_manifests(output, found)
