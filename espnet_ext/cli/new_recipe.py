import shlex
from pathlib import Path

import click

from espnet_ext.cli.options import PATH
from espnet_ext.recipes.shipped import copy_recipe, recipe_names


@click.command(epilog=f"Recipes: {', '.join(recipe_names())}")
@click.argument("recipe")
@click.argument("directory", metavar="DIR", type=PATH)
def command(recipe: str, directory: Path) -> None:
    """Write RECIPE, with all its configs, to the new folder DIR."""
    copy_recipe(recipe.strip("/"), directory)
    click.echo(f"Next: {shlex.quote(str(directory.absolute() / 'run.sh'))} --help")
