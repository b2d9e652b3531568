"""The FixMatch recipes: their systems, and the stages that label, train and decode."""

import itertools
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from espnet_ext.config import require
from espnet_ext.recipes.attention import AttentionRecipe
from espnet_ext.recipes.base import config_option, espnet_options, require_known_systems
from espnet_ext.recipes.layout import SeedFolder
from espnet_ext.recipes.options import Check, option
from espnet_ext.recipes.unlabelled import UnlabelledRecipe
from espnet_ext.steps import attention


@dataclass(frozen=True)
class System:
    """How a system learns from the unlabelled speech. Without a `weak_view` it does not.

    The first four are keys of `fixmatch_conf`. An empty `prefix` or `prefix_from` is the option's.
    """

    weak_view: str = ""
    prefix: str = ""
    prefix_from: str = ""
    threshold: str = ""
    has_true_transcripts: bool = False

    @property
    def labelled_view(self) -> str | None:
        """The view whose transcripts are made beforehand: original, specaug or chain."""
        if self.prefix != "static" or self.has_true_transcripts:
            return None
        return self.weak_view if self.prefix_from == "weak" else "original"

    @property
    def needs_reconstruction(self) -> bool:
        return self.weak_view == "chain" and self.prefix == "static"


# docs/fixmatch.md describes them.
SYSTEMS = {
    "supervised": System(),
    "self_training": System("none", "static", "original"),
    "fixmatch_specaug": System("specaug"),
    "fixmatch_chain": System("chain"),
    "oracle": System("none", "static", "original", has_true_transcripts=True),
}
# A threshold stays as it was typed, as it is part of a folder's name.
_THRESHOLD = Check(lambda text: bool(re.fullmatch(r"0?\.\d+|1(\.0*)?|0", text)), "from 0 to 1")
_SWEPT_VARIANTS = list(
    itertools.product(("specaug", "chain"), ("static", "dynamic"), ("original", "weak"))
)


@dataclass(kw_only=True)
class FixMatchRecipe(UnlabelledRecipe, AttentionRecipe):
    """Train attention recognisers on transcribed and untranscribed speech."""

    template_name = "fixmatch1"

    systems: list[str] = option(
        ["supervised", "fixmatch_chain"],
        '"NAME..."',
        f"of {', '.join(SYSTEMS)} (supervised fixmatch_chain)",
    )
    prefix: Literal["static", "dynamic"] = option(
        "static", "static|dynamic", "decoded once by the base model, or by the student as it learns"
    )
    prefix_from: Literal["weak", "original"] = option(
        "weak", "weak|original", "the view that the prefix is decoded from"
    )
    sweep: list[str] = option(
        [],
        '"THRESHOLD..."',
        "also train all eight variants at each threshold, as a job array",
        check=_THRESHOLD,
    )
    transfer_from: Path | None = option(
        None, "MODEL", "start the base model from this one, such as another language's"
    )
    fixmatch_config: Path = config_option("overrides the training config for every system")
    xvector_config: Path = config_option("the x-vector network")
    tts_config: Path = config_option("Tacotron 2")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.metric = self.metric or "cer"  # as in the paper

    @property
    def baseline(self) -> str:
        return "supervised"

    @property
    def unchecked_models(self) -> list[str]:
        return super().unchecked_models + ([str(self.transfer_from)] if self.transfer_from else [])

    @cached_property
    def chosen_systems(self) -> dict[str, System]:
        """Those of a sweep are named <variant>@<threshold>."""
        require_known_systems(self.systems, SYSTEMS)
        chosen = {name: SYSTEMS[name] for name in self.systems}
        for name, system in chosen.items():
            if system.weak_view and not system.prefix:
                chosen[name] = replace(system, prefix=self.prefix, prefix_from=self.prefix_from)
        for threshold, variant in itertools.product(self.sweep, _SWEPT_VARIANTS):
            chosen[f"{'_'.join(variant)}@{threshold}"] = System(*variant, threshold)
        return chosen

    @property
    def needs_unlabelled(self) -> bool:
        return any(system.weak_view for system in self.chosen_systems.values())

    def check_options(self) -> None:
        super().check_options()
        require(
            "oracle" not in self.systems or self.labelled_share < 1,
            "oracle needs transcripts to withhold; lower --labelled-share, or leave oracle out",
        )
        require(
            not (self.pretrained and self._needs_tts),
            "fixmatch_chain and --sweep need log-mel features, which --pretrained replaces; "
            "use --systems 'supervised fixmatch_specaug'",
        )

    def stage_set_up(self) -> None:
        super().stage_set_up()
        chain = [("xvector", self.xvector_config), ("tts", self.tts_config)]
        self.add_check([("fixmatch", self.fixmatch_config)], chain if self._needs_tts else [])

    def stage_features(self) -> None:
        self.add_features("features", self.target)

    def stage_tokens(self) -> None:
        self.add_tokens(
            "tokens", [self.work.transcripts(self.target)], self.work.tokens(self.target)
        )
        self.add_word_lm()

    def stage_base_model(self) -> None:
        for run in self.seed_folders:
            options = espnet_options(transfer_from=self.transfer_from, labelled_only=True)
            self._add_recogniser(run, "base", [], options)

    def stage_xvectors(self) -> None:
        for run in self.seed_folders if self._needs_tts else []:
            self._add_training(run, "xvector", "xvector", [self.xvector_config], [])

    def stage_tts(self) -> None:
        for run in self.seed_folders if self._needs_tts else []:
            options = espnet_options(xvectors=self._network(run, "xvector"))
            self._add_training(run, "tts", "tts", [self.tts_config], options)

    def stage_pseudo_transcripts(self) -> None:
        if "original" in self._labelled_views or self._needs_reconstruction:
            for run in self.seed_folders:
                self._add_labelling(run, "original", self._unlabelled_dump)

    def stage_weak_views(self) -> None:
        for run in self.seed_folders:
            if self._needs_reconstruction:
                work = attention.reconstruct.planned(
                    self._network(run, "tts"),
                    self._unlabelled_dump,
                    self._transcripts(run, "original"),
                    self._reconstruction(run),
                    device=self.device,
                )
                self.add_inference(f"reconstruct{run.suffix}", work)
            if "chain" in self._labelled_views:
                self._add_labelling(run, "chain", self._reconstruction(run))
            if "specaug" in self._labelled_views:
                self._add_labelling(run, "specaug", self._unlabelled_dump)

    def stage_fixmatch(self) -> None:
        """Every system goes on from the base model with one config, and so for as many updates."""
        for run in self.seed_folders:
            for name, system in self.chosen_systems.items():
                options = espnet_options(transfer_from=self._network(run, "base"))
                options += self._unlabelled_options(run, system)
                self._add_recogniser(run, name, [self.fixmatch_config], options)

    def stage_decoding(self) -> None:
        for run in self.seed_folders:
            self.add_decodings(run, self.chosen_systems)
        self.add_whisper()

    def stage_results(self) -> None:
        self.add_exports(self.chosen_systems)
        pictures = self._reconstruction(self.seed_folders[0])
        self.add_results(pictures=pictures if self._needs_reconstruction else None)

    @property
    def _needs_tts(self) -> bool:
        return any(system.weak_view == "chain" for system in self.chosen_systems.values())

    @property
    def _needs_reconstruction(self) -> bool:
        return any(system.needs_reconstruction for system in self.chosen_systems.values())

    @property
    def _labelled_views(self) -> set[str | None]:
        return {system.labelled_view for system in self.chosen_systems.values()}

    @property
    def _unlabelled_dump(self) -> Path:
        return self.work.dump(self.target) / "unlabelled"

    def _network(self, run: SeedFolder, name: str) -> Path:
        return run.network(f"{name}/{self.target}")

    def _transcripts(self, run: SeedFolder, view: str) -> Path:
        return run.labels(self.target) / f"{view}.text"

    def _reconstruction(self, run: SeedFolder) -> Path:
        return run.labels(self.target) / "reconstruction"

    def _unlabelled_options(self, run: SeedFolder, system: System) -> list[str | Path]:
        if not system.weak_view:
            return espnet_options(labelled_only=True)
        keys = ("weak_view", "prefix", "prefix_from", "threshold")
        settings = ", ".join(
            f"{key}: {getattr(system, key)}" for key in keys if getattr(system, key)
        )
        prefixes = self.work.withheld(self.target) if system.has_true_transcripts else None
        if system.labelled_view:
            prefixes = self._transcripts(run, system.labelled_view)
        is_dynamic = system.prefix == "dynamic"
        return espnet_options(
            fixmatch_conf=f"{{{settings}}}",
            prefixes=prefixes,
            reconstruction=self._reconstruction(run) if system.needs_reconstruction else None,
            tts=self._network(run, "tts") if is_dynamic and system.weak_view == "chain" else None,
            prefix_lm=self.lm_file if is_dynamic else None,
        )

    def _add_labelling(self, run: SeedFolder, view: str, speech: Path) -> None:
        work = attention.pseudo_label.planned(
            self._network(run, "base"),
            speech,
            self._transcripts(run, view),
            *self.trainer_options.words,
            config=[self.training_config, self.fixmatch_config],
            lm=self.lm_file,
            masked=view == "specaug",
            device=self.device,
        )
        self.add_inference(f"label.{view}{run.suffix}", work)

    def _add_recogniser(
        self, run: SeedFolder, name: str, overlays: list[Path], options: list[str | Path]
    ) -> None:
        options = [*options, *espnet_options(tokens=self.work.tokens(self.target))]
        options += [*self.tuning_options, *self.trainer_options.words]
        self._add_training(run, name, "fixmatch", [self.training_config, *overlays], options)

    def _add_training(
        self, run: SeedFolder, name: str, task: str, configs: list[Path], options: list[str | Path]
    ) -> None:
        options = [*self.corpus_options(self.target), *options]
        self.add_attention_training(name, run, f"{name}/{self.target}", task, configs, options)
