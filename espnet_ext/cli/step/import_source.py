from pathlib import Path

import click

from espnet_ext.cli.options import PATH, allow_commands_option
from espnet_ext.data.file_names import link_odd_names, require_plain_name
from espnet_ext.data.manifests import write_manifests
from espnet_ext.data.sources import read_source, set_aside_untranscribed
from espnet_ext.progress import note


@click.command()
@click.argument("source", type=PATH)
@click.argument("output", type=PATH)
@click.option("--unlabelled", is_flag=True, help="It is taken as audio alone.")
@allow_commands_option
def command(source: Path, output: Path, unlabelled: bool, allow_commands: bool) -> None:
    require_plain_name(output)
    found = read_source(source, output / "piped", allow_commands).usable()
    link_odd_names(found.utterances, output / "links")
    set_aside_untranscribed(found)
    if not unlabelled and (count := len(found.parts().get("unlabelled", []))):
        note(f"{count} utterances have no transcript, and only FixMatch learns from those")
    write_manifests(output, found)
