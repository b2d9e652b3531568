from pathlib import Path

import click

from espnet_ext.cli.options import PATH
from espnet_ext.files import new_folder


@click.command()
@click.argument("model", type=PATH)
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--to", type=click.Choice(["huggingface"]), required=True)
def command(model: Path, folder: Path, to: str) -> None:
    """Write a fine-tuned model into the new folder DIR, for transformers to load."""
    from espnet_ext.fine_tuning.hub_export import export_to_hub_format

    with new_folder(folder):
        export_to_hub_format(model, folder)
