"""The labels of speech translation: who translates each source's transcripts, and with what."""

from abc import abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from espnet_ext.config import require
from espnet_ext.recipes.attention import AttentionRecipe
from espnet_ext.recipes.base import config_option, espnet_options
from espnet_ext.recipes.layout import SeedFolder
from espnet_ext.recipes.options import option
from espnet_ext.steps import translation

LabelKind = Literal["human", "trained", "pretrained"]


class LabelSet(NamedTuple):
    """`name` is "main", or a sweep's <key>@<value>. `changes` are laid over labels.yaml."""

    name: str
    kind: str
    changes: tuple[tuple[str, str], ...] = ()


@dataclass(kw_only=True)
class LabelRecipe(AttentionRecipe):
    template_name = "st_transfer1"
    _translation_scores: list[tuple[str, Path]] = field(default_factory=list)

    sources: list[str] = option([], '"CORPUS..."', "the corpora to learn from first")
    language: dict[str, str] = option(
        {}, "[CORPUS=]CODE", "by default the end of the corpus's name, as in mine_nl"
    )
    labels: LabelKind = option(
        "human", "human|trained|pretrained", "who translates the sources' transcripts"
    )
    translations: dict[str, Path | None] = option(
        {}, "[CORPUS=]FILE", 'for human labels: lines of "id translation"', unnamed="source"
    )
    parallel_text: dict[str, Path | None] = option(
        {},
        "[CORPUS=]PREFIX",
        "for trained labels: PREFIX.<source language> and PREFIX.<target language>",
        unnamed="source",
        exists=False,
    )
    mt_model: dict[str, str] = option(
        {}, "[CORPUS=]NAME|DIR", "for pretrained labels: a Hugging Face model", unnamed="source"
    )
    st_transcripts: bool = option(
        True, "true|false", "CTC learns the source transcripts during speech translation (true)"
    )
    labels_config: Path = config_option("how translations are made and chosen")
    mt_config: Path = config_option("the trained MT model")

    @property
    @abstractmethod
    def label_sets(self) -> list[LabelSet]:
        """Those that the chosen systems need."""

    @property
    def named_corpora(self) -> list[str]:
        return [*self.target_corpora, *self.sources]

    def language_of(self, corpus: str) -> str:
        provider = self.provider(corpus)
        known = self.language.get(corpus) or (provider and provider.language)
        return known or corpus.rpartition("_")[2]

    def check_options(self) -> None:
        require(self.target not in self.sources, f"the target {self.target} cannot be a source too")
        super().check_options()
        for corpus in self.sources:
            has_translations = bool(self._human_translations(corpus))
            if self._needs("human"):
                require(has_translations, f"give --translations {corpus}=FILE, or other --labels")
            if self._needs("pretrained"):
                require(bool(self.mt_model.get(corpus)), f"give --mt-model {corpus}=NAME")
            if self._needs("trained"):
                files = self._parallel_files(corpus)
                remedy = f"give --parallel-text {corpus}=PREFIX, or other --labels"
                require(bool(files) or has_translations, remedy)
                for file in files or ():
                    require(file.exists(), f"--parallel-text: {file} does not exist")

    def stage_set_up(self) -> None:
        super().stage_set_up()
        for corpus in self.sources if self._needs("pretrained") else []:
            self.add_model_download(self.mt_model[corpus], f"mt/{corpus}")

    def stage_mt(self) -> None:
        for corpus in self.sources if self._needs("trained") else []:
            name, files = f"parallel_text.{corpus}", self._parallel_files(corpus)
            work = translation.parallel_text.planned(
                self.work.split(corpus),
                self.work.split(self.target),
                self.work.parallel_text(corpus),
                files=files,
                translations=None if files else self._human_translations(corpus),
                leaks=self.leak_log(name),
            )
            self.add(name, work)
            for run in self.seed_folders:
                mt, data = f"mt/{corpus}", espnet_options(data=self.work.parallel_text(corpus))
                self.add_attention_training(f"mt.{corpus}", run, mt, "mt", [self.mt_config], data)
                self.add_score(f"MT of {corpus}, trained", run, run.network(mt))

    def stage_labels(self) -> None:
        for run in self.seed_folders:
            for kind in ("trained", "pretrained"):
                if self._needs(kind) and self._translating_run(run, kind) == run:
                    for corpus in self.sources:
                        self._add_translating(run, kind, corpus)
            for label_set in self.label_sets:
                self._add_label_set(run, label_set)

    def add_score(self, title: str, run: SeedFolder, folder: Path) -> None:
        """Give the BLEU in `folder` a row in the results."""
        seed = f", seed {run.seed}" if run.suffix else ""
        self._translation_scores.append((title + seed, folder / "scores.json"))

    def _needs(self, kind: str) -> bool:
        return any(each.kind == kind for each in self.label_sets)

    def _human_translations(self, corpus: str) -> Path | None:
        provider, language = self.provider(corpus), self.language_of(self.target)
        if not self.translations.get(corpus) and provider and language in provider.translated_into:
            return self.manifests(corpus) / f"translations.{language}"
        return self.translations.get(corpus)

    def _parallel_files(self, corpus: str) -> tuple[Path, Path] | None:
        if not (prefix := self.parallel_text.get(corpus)):
            return None
        source, target = self.language_of(corpus), self.language_of(self.target)
        return Path(f"{prefix}.{source}"), Path(f"{prefix}.{target}")

    def _translating_run(self, run: SeedFolder, kind: str) -> SeedFolder:
        """A pretrained model's translations do not depend on the seed, so they are made once."""
        return run if kind == "trained" else self.seed_folders[0]

    def _add_translating(self, run: SeedFolder, kind: str, corpus: str) -> None:
        if kind == "trained":
            model = run.network(f"mt/{corpus}")
        else:
            model = self.model_folder(self.mt_model[corpus], f"mt/{corpus}")
        for number in range(1, self.nj + 1):
            work = translation.translate.planned(
                self.labels_config,
                model,
                self.work.data(corpus),
                run.translations(kind, corpus, number),
                languages=(self.language_of(corpus), self.language_of(self.target)),
                shard=(number, self.nj),
                device=self.device,
            )
            name = f"translate.{kind}.{corpus}.{number}{run.suffix}"
            self.add_inference(name, work, array="translate" if self.nj > 1 else "")

    def _add_label_set(self, run: SeedFolder, label_set: LabelSet) -> None:
        """Also the tokens that speech translation and the target then share."""
        name, kind, changes = label_set
        texts = [self.work.transcripts(self.target)]
        for corpus in self.sources:
            step, output = f"labels.{name}.{corpus}{run.suffix}", run.labels(f"{name}/{corpus}")
            numbers = [] if kind == "human" else range(1, self.nj + 1)
            translating_run = self._translating_run(run, kind)
            work = translation.select_labels.planned(
                self.labels_config,
                self.work.data(corpus),
                self.work.split(self.target),
                output,
                shard=[translating_run.translations(kind, corpus, number) for number in numbers],
                translations=self._human_translations(corpus),
                change=changes,
                leaks=self.leak_log(step),
            )
            self.add(step, work)
            texts.append(output / "train.nbest")
            if kind != "human" and not changes:
                self.add_score(f"MT of {corpus}, {kind}", run, output)
        if self.st_transcripts:
            texts += map(self.work.transcripts, self.sources)
        self.add_tokens(f"tokens.{name}{run.suffix}", texts, run.tokens(name))
