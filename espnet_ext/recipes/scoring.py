"""How every recipe ends: Whisper as a baseline, model folders, and the results."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from espnet_ext.recipes.base import config_option
from espnet_ext.recipes.features import FeatureRecipe
from espnet_ext.recipes.layout import SeedFolder
from espnet_ext.recipes.options import option
from espnet_ext.runner.plan import Work
from espnet_ext.scoring.results_file import WHISPER
from espnet_ext.steps import results, set_up


@dataclass(kw_only=True)
class ScoredRecipe(FeatureRecipe):
    """What the three methods' recipes derive from."""

    _scored_runs: list[results.ScoredRun] = field(default_factory=list)

    decode_config: Path = config_option("the search, and the weights to try on the dev set")
    metric: Literal["wer", "cer"] | None = option(
        None,
        "wer|cer",
        "what is tuned and compared (WER; CER in FixMatch, and for text without spaces)",
    )
    whisper: str = option("", "NAME|DIR", "also score this Whisper, untrained, as the baseline")
    whisper_language: str = option("", "CODE", "without it, Whisper guesses for each utterance")
    whisper_sets: list[str] = option([], '"SET..."', "the test sets that Whisper decodes (all)")

    @property
    @abstractmethod
    def baseline(self) -> str:
        """The system that gains count from, unless Whisper is scored."""

    @property
    def unchecked_models(self) -> list[str]:
        """Those that a system starts from, and whose training data the leak filter cannot see."""
        return [model for model in (self.pretrained, self.second_encoder) if model]

    @property
    def encoder_download(self) -> str:
        return WHISPER if self.pretrained == self.whisper else super().encoder_download

    def language_of(self, corpus: str) -> str:
        """Its code, if the recipe knows it."""
        return ""

    def lexicon_of(self, corpus: str) -> Path | None:
        return None

    def stage_set_up(self) -> None:
        if self.whisper and self.whisper != self.pretrained:
            self.add_model_download(self.whisper, WHISPER)
        super().stage_set_up()
        if self.whisper and self.whisper_language:
            model = self.model_folder(self.whisper, WHISPER)
            work = set_up.check_whisper.planned(model, self.whisper_language)
            self.add_local("check_whisper", work)

    def add_decoding(self, name: str, work: Work, device: str, is_large: bool = False) -> None:
        """A search takes one GPU, or one core unless its network is large."""
        add = self.add_inference if device != "cpu" or is_large else self.add
        add(name, work)

    def add_whisper(self) -> None:
        if not self.whisper:
            return
        model = self.model_folder(self.whisper, WHISPER)
        for corpus in self.target_corpora:
            data = self.work.data(corpus)
            decode = self.seed_folders[0].decode(f"{WHISPER}/{corpus}")
            work = results.whisper.planned(
                model,
                data,
                decode,
                split=self.work.split(corpus),
                whisper_language=self.whisper_language,
                test_set=self.whisper_sets,
                metric=self.metric,
                language=self.language_of(corpus),
                device=self.device,
            )
            self.add_inference(f"{WHISPER}.{corpus}", work, audio_lists=self.audio_lists(corpus))
            self._scored_runs.append((WHISPER, corpus, "", data, decode, model))

    def add_boundary_model(self, corpus: str) -> Path:
        """All systems of a corpus share it, so only the first call adds a step."""
        lexicon = self.lexicon_of(corpus)
        units = "phones" if lexicon else "letters"
        name, output = f"boundaries.{corpus}.{units}", self.work.boundaries(corpus, units)
        if all(step.name != name for step in self._plan.steps):
            folders = self.work.data(corpus), self.work.dump(corpus), self.work.split(corpus)
            work = results.boundaries.planned(*folders, output, lexicon=lexicon)
            self.add(name, work, audio_lists=self.audio_lists(corpus))
        return output

    def add_export(
        self, step: str, run: SeedFolder, method: str, system: str, corpus: str, parts: list[Path]
    ) -> None:
        """Write a system's model folder from `parts`, and give the system a row in the results."""
        decode, model = run.decode(f"{system}/{corpus}"), run.model(f"{system}/{corpus}")
        boundaries = self.add_boundary_model(corpus)
        search, parts = decode / "search.json", [*parts, *self.encoder_files, boundaries]
        self.add_local(
            step + run.suffix,
            results.export.planned(
                method, corpus, search, parts, model, dev=self.work.split(corpus) / "dev"
            ),
        )
        seed = "" if run.seed is None else str(run.seed)
        self._scored_runs.append((system, corpus, seed, self.work.data(corpus), decode, model))

    def add_results(
        self,
        controls: Sequence[tuple[str, str]] = (),
        translations: Sequence[tuple[str, Path]] = (),
        pictures: Path | None = None,
        best_model: Path | None = None,
    ) -> None:
        work = results.results.planned(
            self.work.exp / "results.json",
            self.work.exp / "RESULTS.md",
            self.work.exp / "report.html",
            run=self._scored_runs,
            baseline=WHISPER if self.whisper else self.baseline,
            control=() if self.whisper else controls,
            translation=translations,
            pictures=pictures,
            leaks=self._leak_logs,
            unchecked=self.unchecked_models,
            best_model=best_model,
            recipe="/".join(self.folder.parts[-2:]),
        )
        self.add_local("results", work)
