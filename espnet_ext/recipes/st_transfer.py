"""The recipes for transfer through speech translation: each system's route, and their stages."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from espnet_ext.config import require
from espnet_ext.recipes.base import config_option, espnet_options, require_known_systems
from espnet_ext.recipes.layout import SeedFolder
from espnet_ext.recipes.options import POSITIVE, Check, option
from espnet_ext.recipes.st_labels import LabelKind, LabelRecipe, LabelSet
from espnet_ext.steps import translation

_SWEEP = re.compile(rf"(top_n|drop_share)=[\d.,]+|labels=(({'|'.join(get_args(LabelKind))}),?)+")


class Epochs(NamedTuple):
    source: int
    st: int
    target: int


@dataclass(frozen=True)
class Training:
    """One leg of a route. It starts from the leg before it.

    Attributes:
        name: its folder under exp/.
        stage: the name of the stage that trains it.
        tokens: "target", "source" or "joint" for transcripts, or the labels whose tokens it uses.
    """

    name: str
    stage: str
    corpora: tuple[str, ...]
    tokens: str | LabelSet
    epochs: int


Route = list[Training]


def scratch(recipe: StTransferRecipe, name: str, labels: LabelSet) -> Route:
    return [recipe.target_leg(name, "first_models", "target", sum(recipe.epochs))]


def asr_transfer(recipe: StTransferRecipe, name: str, labels: LabelSet) -> Route:
    source, st, target = recipe.epochs
    if recipe.extra_epochs == "source":
        first = Training("asr/longer", "first_models", tuple(recipe.sources), "source", source + st)
        return [first, recipe.target_leg(name, "direct_transfer", "target", target)]
    return [_source_asr(recipe), recipe.target_leg(name, "direct_transfer", "target", st + target)]


def st_transfer(recipe: StTransferRecipe, name: str, labels: LabelSet) -> Route:
    return [_source_asr(recipe), *_through_translation(recipe, name, labels, recipe.epochs.st)]


def st_only(recipe: StTransferRecipe, name: str, labels: LabelSet) -> Route:
    return _through_translation(recipe, name, labels, recipe.epochs.source + recipe.epochs.st)


def st_enhanced(recipe: StTransferRecipe, name: str, labels: LabelSet) -> Route:
    corpora = (recipe.target, *recipe.sources)
    joint = Training("asr/joint", "first_models", corpora, "joint", recipe.epochs.source)
    return [joint, *_through_translation(recipe, name, labels, recipe.epochs.st)]


def _source_asr(recipe: StTransferRecipe) -> Training:
    sources = tuple(recipe.sources)
    return Training("asr/source", "first_models", sources, "source", recipe.epochs.source)


def _through_translation(
    recipe: StTransferRecipe, name: str, labels: LabelSet, epochs: int
) -> Route:
    return [
        Training(f"st/{name}", "translation", tuple(recipe.sources), labels, epochs),
        recipe.target_leg(name, "st_transfer", labels, recipe.epochs.target),
    ]


# Each gives a system's route. docs/st_transfer.md describes them.
SYSTEMS: dict[str, Callable[[StTransferRecipe, str, LabelSet], Route]] = {
    each.__name__: each for each in (scratch, asr_transfer, st_transfer, st_only, st_enhanced)
}


@dataclass(kw_only=True)
class StTransferRecipe(LabelRecipe):
    """Train attention recognisers that start from another language's speech."""

    systems: list[str] = option(list(SYSTEMS), '"NAME..."', f"of {', '.join(SYSTEMS)} (all)")
    source_epochs: int = option(4, "N", "epochs of source ASR", check=POSITIVE)
    st_epochs: int = option(2, "N", "epochs of speech translation", check=POSITIVE)
    target_epochs: int = option(
        4, "N", "epochs on the target; every system trains for the sum of all three", check=POSITIVE
    )
    extra_epochs: Literal["source", "target"] = option(
        "source", "source|target", "the corpus on which asr_transfer trains for --st-epochs more"
    )
    sweep: list[str] = option(
        [],
        '"KEY=VALUE,..."',
        "train st_transfer again for each value of top_n, drop_share or labels",
        check=Check(
            lambda text: bool(_SWEEP.fullmatch(text)),
            "like top_n=1,3 or drop_share=0,0.2 or labels=human,trained,pretrained",
        ),
    )
    st_config: Path = config_option("overrides the training config for speech translation")
    adapt_config: Path = config_option("overrides it for the target, after any transfer")

    @cached_property
    def epochs(self) -> Epochs:
        """--max_epoch in --train-args is each system's total, shared in the options' proportion."""
        given = Epochs(self.source_epochs, self.st_epochs, self.target_epochs)
        if (total := self.trainer_options.max_epoch) is None:
            return given
        require(total >= len(given), "--max_epoch is a route's total, so it must be at least 3")
        source, st = (max(total * each // sum(given), 1) for each in (given.source, given.st))
        source = min(source, total - 2)
        st = min(st, total - source - 1)
        return Epochs(source, st, total - source - st)

    @cached_property
    def routes(self) -> dict[str, Route]:
        """Those of a sweep are named <key>@<value>."""
        require_known_systems(self.systems, SYSTEMS)
        main = LabelSet("main", self.labels)
        routes = {name: SYSTEMS[name](self, name, main) for name in self.systems}
        for key, _, values in (item.partition("=") for item in self.sweep):
            for value in filter(None, values.split(",")):
                name = f"{key}@{value}"
                if key == "labels":
                    labels = LabelSet(name, value)
                else:
                    labels = LabelSet(name, self.labels, ((key, value),))
                routes[name] = st_transfer(self, name, labels)
        return routes

    @cached_property
    def trainings(self) -> dict[Training, Training | None]:
        """Each with the one that it starts from."""
        return {
            leg: before
            for route in self.routes.values()
            for before, leg in zip([None, *route], route)
        }

    @property
    def label_sets(self) -> list[LabelSet]:
        tokens = dict.fromkeys(leg.tokens for leg in self.trainings)
        return [each for each in tokens if isinstance(each, LabelSet)]

    @property
    def trained_corpora(self) -> list[str]:
        return self.named_corpora if self._needs_sources else self.target_corpora

    @property
    def corpora_that_set_the_size(self) -> list[str]:
        return self.trained_corpora

    @property
    def baseline(self) -> str:
        return "asr_transfer" if "asr_transfer" in self.systems else "scratch"

    def target_leg(self, system: str, stage: str, tokens: str | LabelSet, epochs: int) -> Training:
        return Training(f"{system}/{self.target}", stage, (self.target,), tokens, epochs)

    def check_options(self) -> None:
        require(bool(self.sources) or not self._needs_sources, "these systems need --sources")
        super().check_options()

    def stage_set_up(self) -> None:
        super().stage_set_up()
        self.add_check(
            overlays=[("asr", self.adapt_config), ("st", self.st_config)],
            other_tasks=[("mt", self.mt_config)] if self._needs("trained") else [],
            labels=self.labels_config,
            label_changes=[change for each in self.label_sets for change in each.changes],
        )

    def stage_features(self) -> None:
        for corpus in self.trained_corpora:
            self.add_features(f"features.{corpus}", corpus)

    def stage_tokens(self) -> None:
        corpora = {
            "target": [self.target],
            "source": self.sources,
            "joint": [*self.sources, self.target],
        }
        for name, own in corpora.items():
            if any(leg.tokens == name for leg in self.trainings):
                texts = list(map(self.work.transcripts, own))
                self.add_tokens(f"tokens.{name}", texts, self.work.tokens(name))
        self.add_word_lm()

    def add_trainings(self) -> None:
        for run in self.seed_folders:
            for leg in self.trainings:
                if leg.stage == self._stage.name:
                    self._add_training(run, leg)

    stage_first_models = stage_translation = add_trainings
    stage_direct_transfer = stage_st_transfer = add_trainings

    def stage_decoding(self) -> None:
        for run in self.seed_folders:
            self.add_decodings(run, self.routes)
            for leg in self.trainings:
                if leg.stage == "translation":
                    self._add_bleu(run, leg)
        self.add_whisper()

    def stage_results(self) -> None:
        self.add_exports(self.routes)
        self.add_results(translations=self._translation_scores)

    @property
    def _needs_sources(self) -> bool:
        return any(leg.corpora != (self.target,) for leg in self.trainings)

    def _labels(self, run: SeedFolder, leg: Training, corpus: str) -> Path:
        assert isinstance(leg.tokens, LabelSet)
        return run.labels(f"{leg.tokens.name}/{corpus}")

    def _add_training(self, run: SeedFolder, leg: Training) -> None:
        before, (first, *others) = self.trainings[leg], leg.corpora
        if isinstance(leg.tokens, LabelSet):
            tokens = run.tokens(leg.tokens.name)
        else:
            tokens = self.work.tokens(leg.tokens)
        start = run.network(before.name) if before else None
        options = self.corpus_options(
            first, transfer_from=start, tokens=tokens, max_epoch=leg.epochs
        )
        for corpus in others:
            options += ["--also", self.work.data(corpus), self.work.dump(corpus)]
        task, overlays = "asr", [self.adapt_config] if before else []
        if leg.stage == "translation":
            task, overlays = "st", [self.st_config]
            for corpus in leg.corpora:
                options += espnet_options(labels=self._labels(run, leg, corpus))
            if not self.st_transcripts:
                options += espnet_options(model_conf="ctc_weight=0.0")
        # Every route must make as many updates, so an epoch's length cannot follow the corpus.
        options += espnet_options(passes=0 if self.fine_tune else None)
        options += [*self.tuning_options, *self.trainer_options.without_max_epoch]
        step, configs = leg.name.replace("/", "."), [self.training_config, *overlays]
        self.add_attention_training(step, run, leg.name, task, configs, options)

    def _add_bleu(self, run: SeedFolder, leg: Training) -> None:
        system = leg.name.removeprefix("st/")
        for corpus in leg.corpora:
            output = run.decode(leg.name) / corpus
            work = translation.score_translation.planned(
                self.decode_config,
                run.network(leg.name),
                self.work.dump(corpus),
                self._labels(run, leg, corpus),
                output,
                device=self.device,
            )
            self.add_decoding(f"bleu.{system}.{corpus}{run.suffix}", work, self.device)
            self.add_score(f"ST of {corpus}, for {system}", run, output)
