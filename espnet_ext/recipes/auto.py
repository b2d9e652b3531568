"""The recipes that train whatever suits the speech and the machine, and keep the best on dev."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from espnet_ext.config import require
from espnet_ext.files import read_json
from espnet_ext.fine_tuning.choice import Candidates
from espnet_ext.recipes.attention import AttentionRecipe
from espnet_ext.recipes.base import config_option, espnet_options
from espnet_ext.recipes.corpora import TargetSpeech
from espnet_ext.recipes.layout import FineTuningFolder, SeedFolder
from espnet_ext.recipes.lfmmi import LfmmiRecipe
from espnet_ext.recipes.options import POSITIVE, option
from espnet_ext.recipes.unlabelled import UnlabelledRecipe
from espnet_ext.runner.locations import ROOT
from espnet_ext.scoring.results_file import SEARCH_FILE
from espnet_ext.steps import attention, auto

_CHOSEN = "auto"
_WORTHWHILE_SHARE = 0.25  # a few stray files without a transcript should not triple the time
# The options that LF-MMI's recipe takes over from this one.
_SHARED_OPTIONS = ("ngpu", "num_nodes", "nj", "seed", "seeds", "metric", "data", "noisy_share")


@dataclass(kw_only=True)
class AutoRecipe(UnlabelledRecipe, AttentionRecipe):
    """Train the recognisers that suit your speech and your machine, and keep the best."""

    template_name = "auto1"
    decisive_stage = 2
    shares_cores = False

    language: str = option("", "CODE", "such as en; if Whisper lacks it, any other code")
    time_budget: float = option(
        150, "MINUTES", "the model's size and its training are cut to fit", check=POSITIVE
    )
    pretrained: str = option(
        _CHOSEN, "NAME|DIR", "the Whisper or wav2vec 2.0 to fine-tune; '' downloads nothing"
    )
    fine_tune: Literal["whole", "lora"] | None = option(
        None, "whole|lora", "how (whole, but lora for the large Whisper that a GPU gets)"
    )
    sources: list[str] = option([], '"CORPUS..."', "more speech of the language to fine-tune on")
    word_lm: bool = option(True, "true|false", "also try a word LM of the training text (true)")
    fixmatch_config: Path = config_option("overrides the training config for self-training")

    # The other recipes' options that have no meaning here.
    whisper: str = ""
    whisper_language: str = ""
    size_to_data: bool = False
    pretrained_layers: int | None = None
    pretrained_language: str = ""
    tuned_layers: int = 0
    second_encoder: str = ""
    second_layers: int | None = None
    features_config: Path = Path()
    pretrained_config: Path = Path()
    sizes_config: Path = Path()

    def __post_init__(self) -> None:
        super().__post_init__()
        self.work = FineTuningFolder(self.work.root)

    @property
    def is_decided(self) -> bool:
        return self.work.candidates.exists()

    @property
    def named_corpora(self) -> list[str]:
        return [*self.target_corpora, *self.sources]

    @property
    def trained_corpora(self) -> list[str]:
        return self.named_corpora

    @property
    def needs_unlabelled(self) -> bool:
        return False

    @property
    def target_speech(self) -> TargetSpeech:
        """Recordings in --data that have no transcript are kept, in case there are any."""
        asked = super().target_speech
        return replace(asked, has_unlabelled=True, may_lack_unlabelled=not asked.has_unlabelled)

    @property
    def baseline(self) -> str:
        return "fine_tuned" if self.pretrained else "mono"

    @property
    def encoder_download(self) -> str:
        return "whisper"

    def language_of(self, corpus: str) -> str:
        provider = self.provider(corpus)
        return self.language or (provider.language if provider else "")

    def check_options(self) -> None:
        require(self.target not in self.sources, f"the target {self.target} cannot be a source too")
        super().check_options()

    def add_pretrained_model(self) -> None:
        """Stage 0 fetches a model that the user has named, as its size decides the plan."""
        if self.pretrained != _CHOSEN:
            self.add_model_download(self.pretrained, self.encoder_download)

    def stage_sized_config(self, most_passes: float | None = None) -> None:
        """In place of a config, stage 2 ends with the choice of candidates."""
        is_named = self.pretrained not in ("", _CHOSEN)
        work = auto.choose_candidates.planned(
            list(map(self.work.data, self.named_corpora)),
            self.work.candidates,
            train=self.train_config,
            cases=self.cases_config,
            decode=self.decode_config,
            self_training=self.fixmatch_config,
            least_unlabelled=_WORTHWHILE_SHARE if self.target_speech.may_lack_unlabelled else 0.0,
            minutes=self.time_budget / len(self.seed_folders),
            name=self.pretrained,
            model=self.model_folder(self.pretrained, self.encoder_download) if is_named else None,
            language=self.language_of(self.target),
            whisper_set=self.whisper_sets,
            device=self.device,
        )
        self.add_inference("choose_candidates", work)

    def stage_pretrained_model(self) -> None:
        if not self._candidates.model:
            return
        if self.pretrained == _CHOSEN:
            self.pretrained = self._candidates.model
            self.add_model_download(self.pretrained, self.encoder_download)
        self.fine_tune = self.fine_tune or ("lora" if self._candidates.needs_lora else "whole")
        self.add_description()
        super().stage_sized_config(self._candidates.passes)

    def stage_features(self) -> None:
        if not self._systems:
            return
        for corpus in self.named_corpora:
            self.add_features(f"fine_tuning_features.{corpus}", corpus)
        texts = list(map(self.work.transcripts, self.named_corpora))
        self.add_tokens("tokens", texts, self.work.tokens(self.target))
        self.add_word_lm(self.sources)

    def stage_untrained(self) -> None:
        if self._candidates.has_untrained:
            self.whisper, self.whisper_language = self.pretrained, self.language_of(self.target)
            self.add_whisper()

    def stage_fine_tuning(self) -> None:
        for run in self.seed_folders if self._systems else []:
            self._add_training(run, "fine_tuned", [], espnet_options(labelled_only=True))

    def stage_decoding(self) -> None:
        for run in self.seed_folders:
            self.add_decodings(run, self._systems[:1])

    def stage_labels(self) -> None:
        for run in self.seed_folders if "self_trained" in self._systems else []:
            work = attention.label_attention.planned(
                run.decode(f"fine_tuned/{self.target}") / SEARCH_FILE,
                run.network(f"fine_tuned/{self.target}"),
                self.work.dump(self.target) / "unlabelled",
                self._labels(run),
                most=self._candidates.pseudo_labels,
                lm=self.lm_file,
                device=self.device,
            )
            self.add_inference(f"label{run.suffix}", work)

    def stage_self_training(self) -> None:
        for run in self.seed_folders if "self_trained" in self._systems else []:
            options = espnet_options(
                transfer_from=run.network(f"fine_tuned/{self.target}"),
                prefixes=self._labels(run),
                fixmatch_conf="{weak_view: none, prefix: static, prefix_from: original}",
                passes=self._candidates.self_training_passes,
            )
            self._add_training(run, "self_trained", [self.fixmatch_config], options)

    def stage_lfmmi(self) -> None:
        if self._candidates.has_lfmmi:
            self._lfmmi.add_steps_to(self, "sized_config", "features", "graphs", "monolingual")

    def stage_more_decoding(self) -> None:
        for run in self.seed_folders:
            self.add_decodings(run, self._systems[1:])
        if self._candidates.has_lfmmi:
            self._lfmmi.add_steps_to(self, "self_training", "decoding")

    def stage_results(self) -> None:
        self.add_exports(self._systems)
        if self._candidates.has_lfmmi:
            self._lfmmi.add_steps_to(self, "exports")
        runs = [
            (name, decode / SEARCH_FILE, model) for name, *_, decode, model in self._scored_runs
        ]
        best, boundaries = self.work.best_model, self.add_boundary_model(self.target)
        work = auto.best_model.planned(
            best,
            corpus=self.target,
            run=runs,
            candidates=self.work.candidates,
            for_aligning=[self.work.split(self.target) / "cleaner.json", boundaries],
        )
        self.add_local("best_model", work)
        self.add_results(best_model=best)

    @cached_property
    def _candidates(self) -> Candidates:
        require(self.is_decided, "stage 2 chooses what to train; start from --stage 0")
        return Candidates(**read_json(self.work.candidates))

    @property
    def _systems(self) -> list[str]:
        """The fine-tuned ones."""
        if not self._candidates.model:
            return []
        return ["fine_tuned", *(["self_trained"] if self._candidates.self_training_passes else [])]

    @cached_property
    def _lfmmi(self) -> LfmmiRecipe:
        """custom/lfmmi1, on the corpus as this recipe has prepared it."""
        self_trains = self._candidates.lfmmi_self_trains
        shared = {name: getattr(self, name) for name in _SHARED_OPTIONS}
        return LfmmiRecipe(
            **shared,
            work_dir=self.work.root,
            folder=ROOT / "egs2/custom/lfmmi1",
            called_from=self.called_from,
            gpu_launcher=self.gpu_launcher,
            _leak_logs=self._leak_logs,
            _scored_runs=self._scored_runs,
            targets=[self.target],
            systems=["self_training" if self_trains else "mono"],
            size_to_data=True,
            train_args="" if self.pretrained else self.train_args,
            lexicon={self.target: None},
            lm_text={self.target: self.lm_text},
            arpa={self.target: self.arpa},
            unlabelled=self.unlabelled,
        )

    def _labels(self, run: SeedFolder) -> Path:
        return run.labels(self.target) / "fine_tuned.text"

    def _add_training(
        self, run: SeedFolder, system: str, overlays: list[Path], options: list[str | Path]
    ) -> None:
        options += self.corpus_options(self.target, tokens=self.work.tokens(self.target))
        for corpus in self.sources:
            options += ["--also", self.work.data(corpus), self.work.dump(corpus)]
        options += [*self.tuning_options, *self.trainer_options.words]
        name, configs = f"{system}/{self.target}", [self.training_config, *overlays]
        self.add_attention_training(system, run, name, "fixmatch", configs, options)
