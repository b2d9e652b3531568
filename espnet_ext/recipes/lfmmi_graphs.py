"""Stages 0 to 4 of the LF-MMI recipes: lexicons, i-vectors, word LMs and graphs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from espnet_ext.config import require
from espnet_ext.recipes.base import config_option
from espnet_ext.recipes.corpora import FACTOR
from espnet_ext.recipes.options import option
from espnet_ext.recipes.unlabelled import UnlabelledRecipe
from espnet_ext.steps import data, lfmmi, set_up


@dataclass(kw_only=True)
class GraphRecipe(UnlabelledRecipe):
    template_name = "lfmmi1"
    default_features = "fbank"

    targets: list[str] = option(
        [], '"CORPUS..."', "the corpora to recognise; each also helps the others"
    )
    sources: list[str] = option([], '"CORPUS..."', "corpora that only help")
    pitch_factors: dict[str, list[float]] = option(
        {},
        'CORPUS="F..."',
        "more copies of its speech, with pitch and formants raised towards a child's",
        check=FACTOR,
    )
    lexicon: dict[str, Path | None] = option(
        {}, "[CORPUS=]FILE", "pronunciations; with '', every word is spelt"
    )
    arpa: dict[str, Path | None] = option(
        {}, "[CORPUS=]FILE", "a word LM, instead of one from the training text"
    )
    lm_text: dict[str, Path | None] = option(
        {}, "[CORPUS=]FILE", "more sentences for the word LM, one on each line"
    )
    lm_sources: dict[str, list[str]] = option(
        {}, 'CORPUS="C..."', "corpora whose training text joins that corpus's word LM"
    )
    ivectors: Literal["none", "utterance", "speaker"] = option(
        "none", "none|utterance|speaker", "what an i-vector describes at test time"
    )
    shared_model: Path | None = option(
        None, "DIR", "for mltl, adapt this trained model instead of a new multi-task one"
    )
    lang_config: Path = config_option("the units and the denominator graph")
    lm_config: Path = config_option("the word LM")
    ivector_config: Path = config_option("the i-vector extractor")

    @property
    def target_corpora(self) -> list[str]:
        return self.targets

    @property
    def named_corpora(self) -> list[str]:
        return list(dict.fromkeys([*self.targets, *self.sources]))

    @property
    def used_corpora(self) -> list[str]:
        used = {*self.trained_corpora, *self._corpora_for_lms}
        return [corpus for corpus in self.named_corpora if corpus in used]

    @property
    def features_file(self) -> Path:
        if self.shared_model and not self.pretrained:
            return self.shared_model / "features.json"
        return super().features_file

    @property
    def unchecked_models(self) -> list[str]:
        return super().unchecked_models + ([str(self.shared_model)] if self.shared_model else [])

    @property
    def ivector_extractor(self) -> Path | None:
        """A shared model needs its own extractor, or none, whatever --ivectors says."""
        if self.shared_model:
            own = self.shared_model / "ivector.safetensors"
            return own if own.exists() else None
        return None if self.ivectors == "none" else self.work.exp / "ivector/ivector.safetensors"

    def ivectors_of(self, corpus: str) -> Path | None:
        return self.work.ivectors(corpus) if self.ivector_extractor else None

    def pitch_factors_of(self, corpus: str) -> Sequence[float]:
        return self.pitch_factors.get(corpus, ())

    def lexicon_of(self, corpus: str) -> Path | None:
        if corpus in self.lexicon:
            return self.lexicon[corpus]
        if self._needs_cmudict(corpus):
            return self.work.lexicon(corpus)
        provider = self.provider(corpus)
        return self.manifests(corpus) / "lexicon.txt" if provider and provider.has_lexicon else None

    def check_options(self) -> None:
        super().check_options()
        if model := self.shared_model:
            is_model = (model / "network.json").is_file()
            require(is_model, f"--shared-model: {model} is not a model folder")
            require(
                bool(self.pretrained) or not (model / "encoder.safetensors").exists(),
                "--shared-model was trained with --pretrained; repeat those options here",
            )
        if self.ivector_extractor:
            require(not self.pretrained, "i-vectors need filterbanks, which --pretrained replaces")
        for corpus, text in self.lm_text.items():
            require(not (text and self.arpa.get(corpus)), "give --lm-text or --arpa, not both")
        for corpus in self._corpora_for_lms:
            is_named = corpus in self.named_corpora
            require(is_named, f"--lm-sources: '{corpus}' is not in --targets or --sources")

    def stage_set_up(self) -> None:
        super().stage_set_up()
        if any(map(self._needs_cmudict, self.trained_corpora)):
            work = set_up.download.planned("cmudict", self.work.download("cmudict"))
            self.add_local("download.cmudict", work)

    def stage_manifests(self) -> None:
        super().stage_manifests()
        for corpus in filter(self._needs_cmudict, self.trained_corpora):
            own, cmudict = self.manifests(corpus) / "lexicon.txt", self.work.download("cmudict")
            work = data.general_lexicon.planned(own, cmudict, self.work.lexicon(corpus))
            self.add(f"lexicon.{corpus}", work)

    def stage_features(self) -> None:
        for corpus in self.trained_corpora:
            self.add_features(f"features.{corpus}", corpus)
        if not (extractor := self.ivector_extractor):
            return
        if not self.shared_model:
            dumps = list(map(self.work.dump, self.trained_corpora))
            work = data.ivector_extractor.planned(self.ivector_config, dumps, extractor)
            self.add("ivector_extractor", work)
        for corpus in self.trained_corpora:
            work = data.ivectors.planned(
                extractor,
                self.work.dump(corpus),
                self.work.ivectors(corpus),
                per="speaker" if self.ivectors == "speaker" else "utterance",
            )
            self.add(f"ivectors.{corpus}", work)

    def stage_graphs(self) -> None:
        for corpus in self.trained_corpora:
            self.add_lang(f"lang.{corpus}", corpus, self.work.lang(corpus))
        for target in self.targets:
            self._add_word_lm(target)
            work = lfmmi.graph.planned(
                self.work.lang(target) / "units.json",
                self.work.word_lm(target),
                self.work.split(target),
                self.work.graph(target),
                lexicon=self.lexicon_of(target),
            )
            self.add(f"graph.{target}", work)

    def add_lang(
        self,
        name: str,
        corpus: str,
        output: Path,
        pseudo_labels: Path | None = None,
        units: Path | None = None,
    ) -> None:
        work = lfmmi.lang.planned(
            self.lang_config,
            self.work.data(corpus),
            self.work.dump(corpus),
            self.work.split(corpus),
            output,
            lexicon=self.lexicon_of(corpus),
            pseudo_labels=pseudo_labels,
            units=units,
        )
        self.add(name, work)

    @property
    def _corpora_for_lms(self) -> list[str]:
        return [corpus for target in self.targets for corpus in self.lm_sources.get(target, [])]

    def _needs_cmudict(self, corpus: str) -> bool:
        provider = self.provider(corpus)
        return corpus not in self.lexicon and provider is not None and provider.needs_cmudict

    def _add_word_lm(self, target: str) -> None:
        name = f"word_lm.{target}"
        work = data.word_lm.planned(
            self.lm_config,
            self.work.transcripts(target),
            self.work.split(target),
            self.work.word_lm(target),
            source=list(map(self.work.split, self.lm_sources.get(target, []))),
            prose=self.lm_text.get(target),
            lexicon=self.lexicon_of(target),
            arpa=self.arpa.get(target),
            for_lfmmi=True,
            leaks=self.leak_log(name),
        )
        self.add(name, work)
