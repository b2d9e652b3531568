"""The recipes that come with the package, and copying one to a user's folder."""

import shlex
import shutil
import sys
from pathlib import Path

from espnet_ext.errors import InputError, unknown_name
from espnet_ext.files import new_folder, read_text, write_lines

_PACKAGE = Path(__file__).resolve().parents[1]
# What holds egs2/ and local/: a wheel has them inside the package, and a checkout beside it.
ROOT = _PACKAGE / "share" if (_PACKAGE / "share").is_dir() else _PACKAGE.parent


def recipe_names() -> list[str]:
    return sorted("/".join(script.parts[-3:-1]) for script in ROOT.glob("egs2/*/*/run.sh"))


def copy_recipe(name: str, folder: Path) -> None:
    """The drivers are linked, not copied, so that they stay in step with the installed package."""
    if name not in recipe_names():
        raise InputError(unknown_name("recipe", name, recipe_names()))
    recipe, template = ROOT / "egs2" / name, ROOT / "egs2/TEMPLATE"
    with new_folder(folder):
        for configs in filter(Path.exists, (template / recipe.name / "conf", recipe / "conf")):
            shutil.copytree(
                configs, folder / "conf", copy_function=shutil.copyfile, dirs_exist_ok=True
            )
        for file in (recipe / "README.md", template / "cmd.sh"):
            shutil.copyfile(file, folder / file.name)
        shutil.copyfile(template / "conf/slurm.conf", folder / "conf/slurm.conf")
        (folder / "template").symlink_to(template)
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
