"""Parameter types and options that several commands take."""

from pathlib import Path

import click

from espnet_ext.lfmmi.engines import ENGINES

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
PATH = click.Path(path_type=Path)

engine_option = click.option(
    "--engine", type=click.Choice(ENGINES), default="native", show_default=True
)
device_option = click.option("--device", type=click.Choice(["cpu", "cuda"]), default="cpu")
allow_commands_option = click.option(
    "--allow-commands",
    is_flag=True,
    help="Let a wav.scp run any shell command, not only audio decoders.",
)
keep_all_audio_option = click.option(
    "--keep-all-audio", is_flag=True, help="Skip the speech detector, as for song."
)
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace existing output files.")
tiers_option = click.option(
    "--tiers",
    default="",
    metavar="NAME,...",
    help="The tiers of ELAN, TextGrid or CHAT files that hold the transcripts. * is any text.",
)
