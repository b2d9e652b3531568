"""What the recipes for attention models share: one target, tokens, a word LM, and decoding."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from espnet_ext.config import require
from espnet_ext.data.utterance import MAX_TRAINING_SECONDS
from espnet_ext.recipes.base import config_option, espnet_options
from espnet_ext.recipes.fine_tuning import FineTuningRecipe
from espnet_ext.recipes.layout import SeedFolder
from espnet_ext.recipes.options import between, option
from espnet_ext.runner.locations import TEMPLATE
from espnet_ext.runner.plan import CHECK_STEP
from espnet_ext.steps import attention, data, set_up


@dataclass(kw_only=True)
class AttentionRecipe(FineTuningRecipe):
    default_features = "log_mel"

    target: str = option("", "CORPUS", "the corpus to recognise")
    max_seconds: int = option(
        30,
        "N",
        "longer training utterances are cut, or left out",
        check=between(1, MAX_TRAINING_SECONDS),
    )
    word_lm: bool = option(False, "true|false", "decode with a word LM of the training text")
    lm_text: Path | None = option(None, "FILE", "more sentences for that LM, one on each line")
    arpa: Path | None = option(None, "FILE", "a word LM, instead of one from the training text")
    tokens_config: Path = config_option("characters, or sentencepiece")

    @property
    def target_corpora(self) -> list[str]:
        return [self.target] if self.target else []

    @property
    def longest_seconds(self) -> float:
        return self.max_seconds

    @property
    def lm_file(self) -> Path | None:
        return self.work.word_lm("lm") if self.word_lm or self.lm_text or self.arpa else None

    def check_options(self) -> None:
        super().check_options()
        require(not (self.lm_text and self.arpa), "give --lm-text or --arpa, not both")

    def add_check(
        self,
        overlays: Sequence[tuple[str, Path]],
        other_tasks: Sequence[tuple[str, Path]],
        labels: Path | None = None,
        label_changes: Sequence[tuple[str, str]] = (),
    ) -> None:
        work = set_up.check_attention.planned(
            *espnet_options(pretrained=self.fine_tuned_model),
            *self.trainer_options.words,
            features=self.features_file,
            tokens=self.tokens_config,
            decode=self.decode_config,
            train=self.unsized_config,
            overlay=overlays,
            other_task=other_tasks,
            labels=labels,
            label_change=label_changes,
            has_word_lm=bool(self.lm_file),
        )
        self.add_local(CHECK_STEP, work)

    def add_tokens(self, name: str, texts: Sequence[Path], output: Path) -> None:
        model = self.fine_tuned_model
        pretrained = (model, self.work.split(self.target)) if model else None
        work = attention.tokens.planned(self.tokens_config, texts, output, pretrained=pretrained)
        if model:  # the step also reads the transcripts as they were written
            work.inputs += [text.with_name("written") for text in texts if text.name == "text"]
        self.add(name, work)

    def add_word_lm(self, sources: Sequence[str] = ()) -> None:
        if self.lm_file:
            work = data.word_lm.planned(
                TEMPLATE / "lfmmi1/conf/lm.yaml",
                self.work.transcripts(self.target),
                self.work.split(self.target),
                self.lm_file,
                source=tuple(map(self.work.split, sources)),
                prose=self.lm_text,
                arpa=self.arpa,
                leaks=self.leak_log("word_lm"),
            )
            self.add("word_lm", work)

    def add_attention_training(
        self,
        step: str,
        run: SeedFolder,
        name: str,
        task: str,
        configs: Sequence[Path],
        options: Sequence[str | Path],
    ) -> None:
        """Train exp/`name`. The trainings of a sweep, which have an @ in it, are one job array."""
        shared = espnet_options(seed=run.seed or 0, output_dir=str(run.training(name)))
        work = attention.train.planned(
            task, *shared, *options, config=configs, network=run.network(name)
        )
        array = f"sweep_{self._stage.name}" if "@" in name else ""
        self.add_training(f"train.{step}{run.suffix}", work, array)

    def corpus_options(self, corpus: str, **more: Any) -> list[str | Path]:
        return espnet_options(data=self.work.data(corpus), dump=self.work.dump(corpus), **more)

    def add_decodings(self, run: SeedFolder, systems: Iterable[str]) -> None:
        for system in systems:
            work = attention.decode_attention.planned(
                self.decode_config,
                run.network(f"{system}/{self.target}"),
                self.work.data(self.target),
                self.work.dump(self.target),
                run.decode(f"{system}/{self.target}"),
                split=self.work.split(self.target),
                lm=self.lm_file,
                metric=self.metric,
                language=self.language_of(self.target),
                device=self.device,
            )
            self.add_decoding(
                f"decode.{system}{run.suffix}", work, self.device, bool(self.fine_tune)
            )

    def add_exports(self, systems: Iterable[str]) -> None:
        shared = [self.work.split(self.target) / "cleaner.json", *filter(None, [self.lm_file])]
        for run in self.seed_folders:
            for system in systems:
                parts = [run.network(f"{system}/{self.target}"), *shared]
                self.add_export(f"export.{system}", run, "attention", system, self.target, parts)
