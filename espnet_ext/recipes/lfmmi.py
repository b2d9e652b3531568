"""The LF-MMI recipes: the stages that train, decode and export their systems."""

from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

from espnet_ext.config import require
from espnet_ext.recipes.base import config_option, espnet_options, require_known_systems
from espnet_ext.recipes.layout import SeedFolder
from espnet_ext.recipes.lfmmi_graphs import GraphRecipe
from espnet_ext.recipes.lfmmi_systems import (
    ON_UNLABELLED,
    SYSTEMS,
    Network,
    System,
    continued,
    transfer,
)
from espnet_ext.recipes.options import POSITIVE, SHARE, option
from espnet_ext.runner.plan import CHECK_STEP
from espnet_ext.steps import lfmmi, set_up


@dataclass(kw_only=True)
class LfmmiRecipe(GraphRecipe):
    """Train and score LF-MMI recognisers."""

    systems: list[str] = option(
        ["mono"], '"NAME..."', f"of {', '.join(SYSTEMS)}, transfer and transfer_<source> (mono)"
    )
    weight: dict[str, float] = option(
        {}, "CORPUS=W", "a corpus's weight in multi-task training (1)", check=POSITIVE
    )
    confident_share: float = option(
        0.75,
        "S",
        "self_training takes this most confident share of the untranscribed speech",
        check=SHARE,
    )
    engine: Literal["native", "k2"] = option(
        "native", "native|k2", "what computes the objective and decodes"
    )
    rescore: str = option(
        "", "LANGUAGE", "the decoder of a --pretrained Whisper chooses among the best hypotheses"
    )
    multitask_config: Path = config_option("overrides the training config for multi-task models")
    adapt_config: Path = config_option("overrides it for adapting a trained model")
    fixmatch_config: Path = config_option("overrides it for fixmatch, and for its baselines")

    @property
    def teacher(self) -> str:
        """The system that self_training and fixmatch start from."""
        return "mltl" if "mltl" in self.systems else "mono"

    @property
    def needs_unlabelled(self) -> bool:
        return any(name in self.systems for name in ON_UNLABELLED)

    @cached_property
    def chosen_systems(self) -> dict[str, System]:
        transfers = {f"transfer_{name}": partial(transfer, name) for name in self.named_corpora}
        known = SYSTEMS | transfers
        require_known_systems(self.systems, [*known, "transfer"])
        chosen: dict[str, System] = {}
        if self.needs_unlabelled:
            chosen[self.teacher] = known[self.teacher]
        for name in self.systems:
            chosen |= transfers if name == "transfer" else {name: known[name]}
        return chosen | ({"continued": continued} if self.needs_unlabelled else {})

    @cached_property
    def scored(self) -> dict[tuple[str, str], Network]:
        """The network for each system and target."""
        return {
            (name, target): system(self, target)
            for target in self.targets
            for name, system in self.chosen_systems.items()
            if name != f"transfer_{target}"
        }

    @cached_property
    def networks(self) -> list[Network]:
        return list(
            dict.fromkeys(x for network in self.scored.values() for x in network.ancestry())
        )

    @property
    def trained_corpora(self) -> list[str]:
        trained = {corpus for network in self.networks for corpus in network.corpora}
        return [corpus for corpus in self.named_corpora if corpus in {*trained, *self.targets}]

    @property
    def baseline(self) -> str:
        others = self.chosen_systems.keys() - {self.teacher, *ON_UNLABELLED, "continued"}
        return "continued" if self.needs_unlabelled and not others else "mono"

    def check_options(self) -> None:
        super().check_options()
        without_sources = {"mono", *ON_UNLABELLED, *(["mltl"] if self.shared_model else [])}
        for name in self.systems:
            has_sources = name in without_sources or len(self.named_corpora) > 1
            require(has_sources, f"the system {name} needs a second corpus; give --sources")
        require(bool(self.scored), "a corpus cannot be transferred to itself; see --systems")
        if self.rescore:
            is_frozen = bool(self.pretrained) and not (self.pretrained_layers or self.tuned_layers)
            require(is_frozen, "--rescore needs a --pretrained Whisper with all its layers frozen")

    def stage_set_up(self) -> None:
        super().stage_set_up()
        if self.rescore:
            whisper = self.model_folder(self.pretrained, self.encoder_download)
            work = set_up.extract_decoder.planned(whisper, self.rescore, self.work.rescorer)
            self.add("extract_decoder", work)
        overlays = [self.multitask_config, self.adapt_config]
        if "fixmatch" in self.systems:  # its masks may not suit a user's own specaug
            overlays.append(self.fixmatch_config)
        work = set_up.check_lfmmi.planned(
            *self.trainer_options.words,
            features=self.features_file,
            train=self.unsized_config,
            overlay=overlays,
            lang=self.lang_config,
            lm=self.lm_config,
            ivector=self.ivector_config,
            decode=self.decode_config,
            engine=self.engine,
        )
        self.add_local(CHECK_STEP, work)

    def stage_graphs(self) -> None:
        super().stage_graphs()
        for corpora in (each.corpora for each in self.networks if each.has_one_head):
            target, units = corpora[0], self.work.pooled_units(corpora[0])
            own = [self.work.lang(corpus) / "units.json" for corpus in corpora]
            self.add(f"pooled_units.{target}", lfmmi.pooled_units.planned(own, units))
            for corpus in corpora:
                lang = self.work.pooled_lang(target, corpus)
                self.add_lang(f"pooled_lang.{target}.{corpus}", corpus, lang, units=units)

    def add_trainings(self) -> None:
        for run in self.seed_folders:
            for network in self.networks:
                if network.stage == self._stage.name:
                    self._add_training(run, network)

    stage_monolingual = stage_multitask = stage_leave_one_out = add_trainings
    stage_transfer = stage_adaptation = add_trainings

    def stage_self_training(self) -> None:
        if "self_training" in self.systems:
            for run in self.seed_folders:
                self._add_pseudo_labels(run)
        self.add_trainings()

    def stage_decoding(self) -> None:
        for run in self.seed_folders:
            for system, target in self.scored:
                is_decoded = "self_training" in self.systems and system == self.teacher
                if not is_decoded:
                    self._add_decoding(run, system, target)
        self.add_whisper()

    def stage_results(self) -> None:
        self.stage_exports()
        self.add_results(controls=[(x, "continued") for x in ON_UNLABELLED if x in self.systems])

    def stage_exports(self) -> None:
        for run in self.seed_folders:
            for (system, target), network in self.scored.items():
                parts = [run.network(network.name), self.work.graph(target)]
                parts += filter(None, (self.ivector_extractor, self._rescorer))
                self.add_export(f"export.{system}.{target}", run, "lfmmi", system, target, parts)

    @property
    def _rescorer(self) -> Path | None:
        return self.work.rescorer if self.rescore else None

    @property
    def _search_device(self) -> str:
        """Only Whisper's decoder gains from a GPU."""
        return self.device if self.rescore else "cpu"

    def _add_training(self, run: SeedFolder, network: Network) -> None:
        start = network.start
        lang = run.self_training_lang if network.labels == "static" else self.work.lang
        if network.has_one_head:
            lang = partial(self.work.pooled_lang, network.corpora[0])
        weights = self.weight if len(network.corpora) > 1 else {}
        # All systems of that stage make as many updates as the speech of both kinds fills.
        is_self_training = network.stage == "self_training"
        options = espnet_options(
            output_dir=str(run.training(network.name)),
            transfer_from=run.network(start.name) if isinstance(start, Network) else start,
            epoch_of=self.work.dump(self.targets[0]) if is_self_training else None,
            fixmatch=network.labels == "renewed" or None,
            one_head=network.has_one_head or None,
            engine=self.engine,
            seed=run.seed,
        )
        # The user's --max_epoch is for training from scratch. Adaptation keeps its own few epochs.
        users_options = (
            self.trainer_options.without_max_epoch if start else self.trainer_options.words
        )
        work = lfmmi.train_lfmmi.planned(
            *options,
            *self.tuning_options,
            *users_options,
            config=[self.training_config, *filter(None, [network.overlay])],
            corpus=[(x, weights.get(x, 1.0), self.work.dump(x), lang(x)) for x in network.corpora],
            ivectors=list(filter(None, map(self.ivectors_of, network.corpora))),
            network=run.network(network.name),
        )
        self.add_training(f"train.{network.name.replace('/', '.')}{run.suffix}", work)

    def _add_decoding(self, run: SeedFolder, system: str, target: str) -> None:
        work = lfmmi.decode.planned(
            self.decode_config,
            run.decode(f"{system}/{target}"),
            corpus=target,
            network=run.network(self.scored[system, target].name),
            graph=self.work.graph(target),
            data=self.work.data(target),
            dump=self.work.dump(target),
            split=self.work.split(target),
            ivectors=self.ivectors_of(target),
            rescorer=self._rescorer,
            engine=self.engine,
            metric=self.metric,
            device=self._search_device,
        )
        self.add_decoding(f"decode.{system}.{target}{run.suffix}", work, self._search_device)

    def _add_pseudo_labels(self, run: SeedFolder) -> None:
        """The teacher labels with the search options that did best on the dev set."""
        (target,) = self.targets
        self._add_decoding(run, self.teacher, target)
        teacher, labels = f"{self.teacher}/{target}", run.labels(target) / "text"
        work = lfmmi.label_lfmmi.planned(
            run.decode(teacher) / "search.json",
            labels,
            corpus=target,
            network=run.network(teacher),
            graph=self.work.graph(target),
            dump=self.work.dump(target),
            share=self.confident_share,
            ivectors=self.ivectors_of(target),
            rescorer=self._rescorer,
            device=self._search_device,
        )
        self.add_decoding(f"label.{target}{run.suffix}", work, self._search_device)
        name = f"lang_self_training.{target}{run.suffix}"
        self.add_lang(name, target, run.self_training_lang(target), labels)
