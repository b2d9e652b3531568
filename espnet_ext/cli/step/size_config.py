from pathlib import Path

import click
import yaml

from espnet_ext.cli.options import FILE, FOLDER, PATH
from espnet_ext.config import read_yaml
from espnet_ext.files import read_json, write_lines
from espnet_ext.progress import note


@click.command()
@click.argument("config", type=FILE)
@click.argument("sizes", type=FILE)
@click.argument("corpora", type=FOLDER, nargs=-1, required=True)
@click.argument("output", type=PATH)
def command(config: Path, sizes: Path, corpora: tuple[Path, ...], output: Path) -> None:
    """SIZES maps minutes of speech to settings. All up to those of CORPORA are laid over CONFIG."""
    minutes = sum(read_json(data / "train/size.json")["seconds"] for data in corpora) / 60
    settings = read_yaml(config) | {"sized_for_minutes": 0}
    for least, overlay in sorted(read_yaml(sizes).items()):
        if minutes < float(least):
            break
        settings["sized_for_minutes"] = int(least)
        for key, value in overlay.items():
            settings[key] = settings.get(key, {}) | value if isinstance(value, dict) else value
    write_lines(output, [yaml.safe_dump(settings, sort_keys=False)])
    note(f"the config for {minutes:.0f} minutes of speech is {output}")
