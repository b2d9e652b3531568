"""Untranscribed speech beside a target corpus."""

from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path

from espnet_ext.config import require
from espnet_ext.recipes.corpora import TargetSpeech
from espnet_ext.recipes.options import SHARE, option
from espnet_ext.recipes.scoring import ScoredRecipe
from espnet_ext.steps import data


@dataclass(kw_only=True)
class UnlabelledRecipe(ScoredRecipe):
    unlabelled: Path | None = option(
        None, "SOURCE", "untranscribed speech: a folder of audio, or any other source"
    )
    labelled_share: float = option(
        1.0, "S", "use the transcripts of only this share of the training speakers", check=SHARE
    )

    @property
    @abstractmethod
    def needs_unlabelled(self) -> bool:
        """Whether one of the chosen systems learns from it."""

    @property
    def target_speech(self) -> TargetSpeech:
        return TargetSpeech(
            train_share=self.target_share,
            labelled_share=self.labelled_share,
            has_unlabelled=bool(self.unlabelled)
            or self.labelled_share < 1
            or self.needs_unlabelled,
            more_unlabelled=self.work.manifests("unlabelled") if self.unlabelled else None,
        )

    def check_options(self) -> None:
        super().check_options()
        if self.target_speech.has_unlabelled:
            require(len(self.target_corpora) == 1, "untranscribed speech needs a single target")

    def stage_manifests(self) -> None:
        super().stage_manifests()
        if self.unlabelled:
            work = data.import_source.planned(
                self.unlabelled,
                self.work.manifests("unlabelled"),
                unlabelled=True,
                allow_commands=self.allow_commands,
                tiers=self.tiers,
            )
            self.add("import_unlabelled", work)
