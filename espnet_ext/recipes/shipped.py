"""The recipes that come with the package, and copying one to a user's folder."""

import shlex
import shutil
import sys
from pathlib import Path

from espnet_ext.config import config_files, read_yaml, write_yaml
from espnet_ext.errors import InputError, unknown_name
from espnet_ext.files import new_folder, read_text, write_lines
from espnet_ext.runner.locations import ROOT, TEMPLATE


def recipe_names() -> list[str]:
    return sorted("/".join(script.parts[-3:-1]) for script in ROOT.glob("egs2/*/*/run.sh"))


def copy_recipe(name: str, folder: Path) -> None:
    """The drivers are linked, not copied, so that they stay in step with the installed package."""
    if name not in recipe_names():
        raise InputError(unknown_name("recipe", name, recipe_names()))
    recipe = ROOT / "egs2" / name
    with new_folder(folder):
        for config in (*TEMPLATE.glob(f"{recipe.name}/conf/*.yaml"), *recipe.glob("conf/*.yaml")):
            _copy_whole(config, folder / "conf" / config.name)
        for file in (recipe / "README.md", TEMPLATE / "cmd.sh"):
            shutil.copyfile(file, folder / file.name)
        shutil.copyfile(TEMPLATE / "conf/slurm.conf", folder / "conf/slurm.conf")
        (folder / "template").symlink_to(TEMPLATE)
        (folder / "utils").symlink_to("template/utils")
        script = read_text(recipe / "run.sh").replace("/../../TEMPLATE/", "/template/")
        write_lines(folder / "run.sh", script.splitlines())
        (folder / "run.sh").chmod(0o755)
        commands = Path(sys.argv[0]).absolute().parent  # not beside python after `pip --user`
        lines = [
            "# Sourced by the recipe, and again by each job on a cluster node.",
            f"export ESPNET_EXT_INSTALLED=true ESPNET_EXT_VENV={shlex.quote(sys.prefix)}",
            f'export PATH={shlex.quote(str(commands))}:"$PATH"',
            ". ./template/path.sh",
        ]
        write_lines(folder / "path.sh", lines)


def _copy_whole(config: Path, copy: Path) -> None:
    """A copy holds all its settings, so that no later release changes them."""
    lines = read_text(config).splitlines()
    if len(config_files(config)) == 1:
        write_lines(copy, lines)
    else:
        write_yaml(copy, read_yaml(config), [line for line in lines if line.startswith("#")])
