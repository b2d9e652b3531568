"""The recipe class that each shell driver names."""

from espnet_ext.recipes.auto import AutoRecipe
from espnet_ext.recipes.base import Recipe
from espnet_ext.recipes.fixmatch import FixMatchRecipe
from espnet_ext.recipes.lfmmi import LfmmiRecipe
from espnet_ext.recipes.st_transfer import StTransferRecipe

METHODS: dict[str, type[Recipe]] = {
    "auto": AutoRecipe,
    "lfmmi": LfmmiRecipe,
    "fixmatch": FixMatchRecipe,
    "st_transfer": StTransferRecipe,
}
