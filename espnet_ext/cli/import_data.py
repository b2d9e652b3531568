from pathlib import Path

import click

from espnet_ext.cli.options import PATH, allow_commands_option, tiers_option
from espnet_ext.data.export import export_source
from espnet_ext.data.file_names import require_plain_name
from espnet_ext.data.sources import read_source, set_aside_untranscribed
from espnet_ext.files import new_folder


@click.command()
@click.argument("source", type=PATH)
@click.argument("directory", metavar="DIR", type=PATH)
@click.option("--speaker-prefix", is_flag=True, help="Start each id with its speaker, for Kaldi.")
@tiers_option
@allow_commands_option
def command(
    source: Path, directory: Path, speaker_prefix: bool, tiers: str, allow_commands: bool
) -> None:
    """Write SOURCE to the new folder DIR, as Lhotse manifests and a Kaldi data directory.

    SOURCE is a list (CSV, TSV, Excel or JSON), a folder of audio or video, annotations (ELAN,
    TextGrid, CHAT, SRT or WebVTT), Kaldi directories or Lhotse manifests.
    """
    require_plain_name(directory)
    with new_folder(directory):
        found = read_source(source, directory / "audio", allow_commands, tiers)
        set_aside_untranscribed(found)
        click.echo(
            f"{export_source(found, directory, speaker_prefix)} utterances are in {directory}"
        )
