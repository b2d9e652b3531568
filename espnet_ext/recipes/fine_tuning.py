"""With --fine-tune, the --pretrained model is the recogniser itself, and not only its features."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from espnet_ext.config import require
from espnet_ext.recipes.base import config_option, espnet_options
from espnet_ext.recipes.features import FROZEN_ENCODER_OPTIONS
from espnet_ext.recipes.options import flag_of, option
from espnet_ext.recipes.scoring import ScoredRecipe
from espnet_ext.runner.locations import TEMPLATE
from espnet_ext.steps import fine_tuning

FINE_TUNING_TEMPLATE = "auto1"


@dataclass(kw_only=True)
class FineTuningRecipe(ScoredRecipe):
    fine_tune: Literal["whole", "lora"] | None = option(
        None, "whole|lora", "train the --pretrained model itself, with the configs of auto1"
    )
    cases_config: Path = config_option(
        "overrides that training for wav2vec 2.0, LoRA, new languages"
    )

    @property
    def default_noisy_share(self) -> float:
        """Noise costs a small attention model from scratch accuracy on clean speech."""
        return super().default_noisy_share if self.fine_tune else 0.0

    @property
    def features_file(self) -> Path:
        return self._described / "features.json" if self.fine_tune else super().features_file

    @property
    def unsized_config(self) -> Path:
        return self._described / "train.yaml" if self.fine_tune else super().unsized_config

    @property
    def training_config(self) -> Path:
        return self.work.fine_tuning_config if self.fine_tune else super().training_config

    @property
    def has_frozen_encoder(self) -> bool:
        return super().has_frozen_encoder and not self.fine_tune

    @property
    def fine_tuned_model(self) -> Path | None:
        return self.model_folder(self.pretrained, self.encoder_download) if self.fine_tune else None

    @property
    def tuning_options(self) -> list[str | Path]:
        return super().tuning_options + espnet_options(pretrained=self.fine_tuned_model)

    def shipped_config(self, kind: str) -> Path:
        """The recipe's own configs are for networks that start from random weights."""
        shared = TEMPLATE / FINE_TUNING_TEMPLATE / "conf" / f"{kind}.yaml"
        is_borrowed = self.template_name != FINE_TUNING_TEMPLATE and shared.is_file()
        if is_borrowed and (self.fine_tune or kind == "cases"):
            return shared
        return super().shipped_config(kind)

    def check_options(self) -> None:
        super().check_options()
        if self.fine_tune:
            require(bool(self.pretrained), "--fine-tune needs --pretrained")
            for name in FROZEN_ENCODER_OPTIONS:
                require(not getattr(self, name), f"{flag_of(name)} does not go with --fine-tune")

    def add_pretrained_model(self) -> None:
        super().add_pretrained_model()
        self.add_description()

    def add_description(self) -> None:
        if model := self.fine_tuned_model:
            configs, is_lora = (self.train_config, self.cases_config), self.fine_tune == "lora"
            work = fine_tuning.describe_pretrained.planned(
                model, *configs, self._described, lora=is_lora
            )
            self.add_local("describe_pretrained", work)

    def stage_sized_config(self, most_passes: float | None = None) -> None:
        if not (model := self.fine_tuned_model):
            super().stage_sized_config()
            return
        (target,) = self.target_corpora
        work = fine_tuning.fit_to_language.planned(
            model,
            self.unsized_config,
            self.cases_config,
            self.training_config,
            data=self.work.data(target),
            split=self.work.split(target),
            language=self.whisper_language or self.language_of(target),
            most_passes=most_passes,
            device=self.device,
        )
        self.add_inference("fit_to_language", work, audio_lists=self.audio_lists(target))

    @property
    def _described(self) -> Path:
        return self.work.fine_tuning_config.with_suffix("")
