"""A recipe's features, which may be a pretrained encoder's, and the training config for them."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from espnet_ext.config import read_yaml, require
from espnet_ext.progress import note
from espnet_ext.recipes.base import config_option, espnet_options
from espnet_ext.recipes.corpora import CorpusRecipe
from espnet_ext.recipes.options import NOT_NEGATIVE, POSITIVE, between, flag_of, option
from espnet_ext.steps import data, fine_tuning, set_up

FROZEN_ENCODER_OPTIONS = (
    "pretrained_layers",
    "pretrained_language",
    "tuned_layers",
    "second_encoder",
)


@dataclass(kw_only=True)
class FeatureRecipe(CorpusRecipe):
    """`default_features` is the kind for a features.yaml that names none."""

    default_features: ClassVar[str]

    features_config: Path = config_option("the features")
    noisy_share: float | None = option(
        None,
        "S",
        "of the speed and pitch copies get noise (0.75, but 0 for attention models from scratch)",
        check=between(0, 1),
    )
    train_config: Path = config_option("the network and its training")
    size_to_data: bool = option(
        False, "true|false", "choose the network's size by the minutes of training speech"
    )
    sizes_config: Path = config_option("the sizes to choose from")
    pretrained: str = option(
        "", "NAME|DIR", "a Whisper or wav2vec 2.0 encoder, whose output replaces the features"
    )
    pretrained_config: Path = config_option("stands in for the training config with --pretrained")
    pretrained_layers: int | None = option(None, "N", "use only its first N layers", check=POSITIVE)
    pretrained_language: str = option("", "CODE", "the language of MMS's adapters, such as fra")
    tuned_layers: int = option(
        0, "N", "also train the last N of the layers used; slow without a GPU", check=NOT_NEGATIVE
    )
    second_encoder: str = option("", "NAME|DIR", "another, whose output goes beside the first's")
    second_layers: int | None = option(None, "N", "use only its first N layers", check=POSITIVE)

    @property
    def has_frozen_encoder(self) -> bool:
        return bool(self.pretrained)

    @property
    def default_noisy_share(self) -> float:
        return 0.75

    @property
    def features_file(self) -> Path:
        return self.work.encoder / "features.json" if self.pretrained else self.features_config

    @property
    def unsized_config(self) -> Path:
        has_own_config = self.train_config != self.shipped_config("train")
        if self.pretrained and not has_own_config:
            return self.pretrained_config
        return self.train_config

    @property
    def training_config(self) -> Path:
        return self.work.sized_config if self._is_sized else self.unsized_config

    @property
    def corpora_that_set_the_size(self) -> list[str]:
        return self.target_corpora

    @property
    def encoder_files(self) -> list[Path]:
        """What a model folder needs of the pretrained encoders."""
        used = {"encoder": self.has_frozen_encoder, "second_encoder": self.second_encoder}
        return [self.work.encoder / f"{name}.safetensors" for name, model in used.items() if model]

    @property
    def tuning_options(self) -> list[str | Path]:
        weights = self.work.encoder / "tuned_layers.safetensors"
        return espnet_options(tuned_from=weights if self.tuned_layers else None)

    def check_options(self) -> None:
        super().check_options()
        for name in FROZEN_ENCODER_OPTIONS:
            if getattr(self, name):
                require(bool(self.pretrained), f"{flag_of(name)} needs --pretrained")
        if self.second_layers:
            require(bool(self.second_encoder), "--second-layers needs --second-encoder")

    def model_folder(self, model: str, place: str) -> Path:
        """A pretrained model: the folder that the user named, or where it is downloaded to."""
        own = self.called_from / model
        return own if own.is_dir() and not self._is_ours(model) else self.work.download(place)

    def add_model_download(self, model: str, place: str, language: str = "") -> None:
        if (folder := self.model_folder(model, place)) == self.work.download(place):
            if self._is_ours(model):
                work = fine_tuning.hub_model.planned(self.called_from / model, folder)
            else:
                work = set_up.download_model.planned(model, folder, language=language)
            self.add_local(f"download.{place.replace('/', '.')}", work)

    @property
    def encoder_download(self) -> str:
        """The place under downloads/ of the --pretrained model."""
        return "encoder"

    def stage_set_up(self) -> None:
        super().stage_set_up()
        if self.pretrained:
            self.add_pretrained_model()

    def add_pretrained_model(self) -> None:
        self.add_model_download(self.pretrained, self.encoder_download, self.pretrained_language)
        if not self.has_frozen_encoder:
            return
        second = None
        if self.second_encoder:
            self.add_model_download(self.second_encoder, "second_encoder")
            second = self.model_folder(self.second_encoder, "second_encoder")
        work = set_up.extract_encoder.planned(
            self.model_folder(self.pretrained, self.encoder_download),
            self.work.encoder,
            layers=self.pretrained_layers,
            tuned_layers=self.tuned_layers,
            second=second,
            second_layers=self.second_layers,
            language=self.pretrained_language,
        )
        self.add("extract_encoder", work)

    def stage_preparation(self) -> None:
        super().stage_preparation()
        self.stage_sized_config()

    def stage_sized_config(self) -> None:
        """The end of stage 2."""
        if self._is_sized:
            corpora = list(map(self.work.data, self.corpora_that_set_the_size))
            work = data.size_config.planned(
                self.train_config, self.sizes_config, corpora, self.work.sized_config
            )
            self.add_local("size_config", work)
        elif self.size_to_data:
            note(f"--size-to-data sizes only the template's train.yaml, not {self.unsized_config}")

    def add_features(self, name: str, corpus: str) -> None:
        """With --nj, as a job array whose dumps are then joined."""
        dump = self.work.dump(corpus)
        shards = [self.work.dump_shard(corpus, number) for number in range(1, self.nj + 1)]
        # An encoder would take minutes for a source's test sets, which nothing reads.
        without_tests = bool(self.pretrained) and corpus not in self.target_corpora
        add = self.add_inference if self.has_frozen_encoder else self.add
        for number, output in enumerate(shards if self.nj > 1 else [dump], 1):
            work = data.features.planned(
                self.features_file,
                self.work.data(corpus),
                output,
                default_kind=self.default_features,
                without_tests=without_tests,
                noisy_share=self._noisy_share_of(corpus),
                shard=(number, self.nj),
                device=self.device if self.has_frozen_encoder else "cpu",
            )
            step, array = (f"{name}.{number}", "features") if self.nj > 1 else (name, "")
            add(step, work, audio_lists=self.audio_lists(corpus), array=array)
        if self.nj > 1:
            self.add(name, data.join_dumps.planned(shards, dump))

    def _noisy_share_of(self, corpus: str) -> float:
        """0 without copies, so that a setting with no effect does not make the features stale."""
        if set(self.speed_factors) == {1.0} and not self.pitch_factors_of(corpus):
            return 0.0
        return self.default_noisy_share if self.noisy_share is None else self.noisy_share

    def _is_ours(self, model: str) -> bool:
        return (self.called_from / model / "model.json").is_file()

    @property
    def _is_sized(self) -> bool:
        """A config that the user gave or changed is used as it is."""
        template = self.template_config("train")
        return self.size_to_data and read_yaml(self.unsized_config) == read_yaml(template)
