"""The metadata is in pyproject.toml. This puts the recipes into the wheel."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

RECIPE_FILES = (
    "local/*.sh",
    "egs2/TEMPLATE/**/*.*",
    "egs2/*/*/run.sh",
    "egs2/*/*/README.md",
    "egs2/*/*/conf/*.yaml",
)


class BuildWithRecipes(build_py):
    def run(self) -> None:
        super().run()
        for file in (file for pattern in RECIPE_FILES for file in Path().glob(pattern)):
            copy = Path(self.build_lib, "espnet_ext/share", file)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)


setup(cmdclass={"build_py": BuildWithRecipes})
