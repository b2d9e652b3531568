"""The LF-MMI systems, each as the chain of trainings that leads to it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from espnet_ext.recipes.lfmmi import LfmmiRecipe


@dataclass(frozen=True)
class Network:
    """One training.

    Attributes:
        name: its folder under exp/.
        stage: the name of the stage that trains it.
        overlay: the config that is laid over train.yaml.
        start: the network or the model folder that it adapts.
        labels: of untranscribed speech. They are decoded once, or renewed at every update.
        has_one_head: all corpora share the first one's.
    """

    name: str
    stage: str
    corpora: tuple[str, ...]
    overlay: Path | None = None
    start: Network | Path | None = None
    labels: Literal["static", "renewed"] | None = None
    has_one_head: bool = False

    def ancestry(self) -> Iterator[Network]:
        """Those that it starts from, and then itself."""
        if isinstance(self.start, Network):
            yield from self.start.ancestry()
        yield self


def mono(recipe: LfmmiRecipe, target: str) -> Network:
    return Network(f"mono/{target}", "monolingual", (target,))


def multitask(recipe: LfmmiRecipe, target: str) -> Network:
    corpora = tuple(recipe.named_corpora)
    return Network("multitask", "multitask", corpora, recipe.multitask_config)


def transfer(source: str, recipe: LfmmiRecipe, target: str) -> Network:
    adapted = _adapted(f"transfer_{source}", recipe, target, mono(recipe, source))
    return replace(adapted, stage="transfer")


def mltl(recipe: LfmmiRecipe, target: str) -> Network:
    return _adapted("mltl", recipe, target, recipe.shared_model or multitask(recipe, target))


def mltl_olo(recipe: LfmmiRecipe, target: str) -> Network:
    others = _others(recipe, target)
    start = Network(f"without/{target}", "leave_one_out", others, recipe.multitask_config)
    return _adapted("mltl_olo", recipe, target, start)


def pooled(recipe: LfmmiRecipe, target: str) -> Network:
    start = replace(
        multitask(recipe, target),
        name=f"one_head/{target}",
        corpora=(target, *_others(recipe, target)),
        has_one_head=True,
    )
    return _adapted("pooled", recipe, target, start)


def self_training(recipe: LfmmiRecipe, target: str) -> Network:
    return replace(continued(recipe, target), name=f"self_training/{target}", labels="static")


def fixmatch(recipe: LfmmiRecipe, target: str) -> Network:
    return replace(continued(recipe, target), name=f"fixmatch/{target}", labels="renewed")


def continued(recipe: LfmmiRecipe, target: str) -> Network:
    """With `fixmatch` in the run, its config is that of its rivals too."""
    overlay = recipe.fixmatch_config if "fixmatch" in recipe.systems else recipe.adapt_config
    start = SYSTEMS[recipe.teacher](recipe, target)
    return Network(f"continued/{target}", "self_training", (target,), overlay, start)


def _adapted(system: str, recipe: LfmmiRecipe, target: str, start: Network | Path) -> Network:
    return Network(f"{system}/{target}", "adaptation", (target,), recipe.adapt_config, start)


def _others(recipe: LfmmiRecipe, target: str) -> tuple[str, ...]:
    return tuple(corpus for corpus in recipe.named_corpora if corpus != target)


# Each gives the network that recognises a target. docs/lfmmi.md describes them.
System = Callable[["LfmmiRecipe", str], Network]
SYSTEMS: dict[str, System] = {
    each.__name__: each
    for each in (mono, multitask, mltl, mltl_olo, pooled, self_training, fixmatch)
}
ON_UNLABELLED = "self_training", "fixmatch"
