"""What every method does with its corpora: from downloads to checked, split and perturbed data."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from espnet_ext.config import require
from espnet_ext.recipes.base import Recipe
from espnet_ext.recipes.options import SHARE, between, flag_of, option, options_of
from espnet_ext.recipes.providers import Provider, provider_of
from espnet_ext.steps import data, set_up

FACTOR = between(0.5, 2)


@dataclass(frozen=True)
class TargetSpeech:
    """How much of a target's speech is trained on, and in which way.

    Attributes:
        has_unlabelled: it gets a part without transcripts.
        more_unlabelled: the manifests of further speech for that part.
        may_lack_unlabelled: if there is no such speech, the part is left out.
    """

    train_share: float = 1.0
    labelled_share: float = 1.0
    has_unlabelled: bool = False
    more_unlabelled: Path | None = None
    may_lack_unlabelled: bool = False


@dataclass(kw_only=True)
class CorpusRecipe(Recipe, ABC):
    """A corpus is either given with --data, or comes from a provider."""

    _leak_logs: list[Path] = field(default_factory=list)

    data: dict[str, Path | None] = option(
        {},
        "[CORPUS=]SOURCE",
        "your own speech: a list, a folder of audio or annotations, Kaldi directories or manifests",
    )
    corpus_dir: dict[str, Path | None] = option(
        {},
        "[PROVIDER=]DIR",
        "a known corpus that is already on disk, so that it is not downloaded",
        unnamed="provider",
    )
    target_share: float = option(
        1.0, "S", "use only this share of each target's training utterances", check=SHARE
    )
    normalize: bool = option(
        False, "true|false", "put transcripts in lower case, without punctuation or [tags]"
    )
    letters: str = option("", "MARKS", "marks that are letters of the orthography")
    not_letters: str = option("", "MARKS", "marks to treat as punctuation, never as letters")
    tiers: str = option(
        "", "NAME,...", "the tiers of ELAN, TextGrid or CHAT files that hold the transcripts"
    )
    allow_commands: bool = option(False, "", "run any command in a wav.scp, not only decoders")
    speed_factors: list[float] = option(
        [0.9, 1.0, 1.1], '"F..."', "speed perturbation (0.9 1.0 1.1)", check=FACTOR
    )

    @property
    @abstractmethod
    def target_corpora(self) -> list[str]:
        """Those that are recognised and scored."""

    @property
    def named_corpora(self) -> list[str]:
        """The targets and then the sources, also those that the chosen systems do not need."""
        return self.target_corpora

    @property
    def trained_corpora(self) -> list[str]:
        """Those whose speech the chosen systems need."""
        return self.target_corpora

    @property
    def used_corpora(self) -> list[str]:
        """Those whose speech or text the run needs."""
        return self.trained_corpora

    @property
    def target_speech(self) -> TargetSpeech:
        return TargetSpeech(self.target_share)

    @property
    def longest_seconds(self) -> float | None:
        """Of a training utterance, if the method has a limit of its own."""
        return None

    def pitch_factors_of(self, corpus: str) -> Sequence[float]:
        return ()

    def provider(self, corpus: str) -> Provider | None:
        return None if self.data.get(corpus) else provider_of(corpus)

    def manifests(self, corpus: str) -> Path:
        provider = self.provider(corpus)
        return self.work.manifests(f"{provider.name if provider else 'imported'}/{corpus}")

    def audio_lists(self, corpus: str) -> list[Path]:
        """A step that reads a corpus's audio is stale if any file in these lists has changed."""
        more = self.target_speech.more_unlabelled
        return [folder / "audio_files" for folder in (self.manifests(corpus), more) if folder]

    def leak_log(self, step: str) -> Path:
        """Where a step says what it filtered. The results repeat all of these."""
        self._leak_logs.append(self.work.leak_log(step))
        return self._leak_logs[-1]

    def check_options(self) -> None:
        super().check_options()
        require(bool(self.target_corpora), "name the corpus to recognise; see --help")
        for corpus in self.named_corpora:
            is_plain = bool(re.fullmatch(r"[A-Za-z0-9_]+", corpus))
            require(is_plain, f"a corpus is named with letters, digits and _, not '{corpus}'")
        self._name_values()
        for corpus in self.used_corpora:
            if provider := self.provider(corpus):
                known = f"choose from: {' '.join(provider.corpora)}"
                require(corpus in provider.corpora, f"unknown corpus '{corpus}'; {known}")
            else:
                remedy = f"give --data {corpus}=SOURCE"
                require(bool(self.data.get(corpus)), f"'{corpus}' is no known corpus; {remedy}")
        if "" in self.corpus_dir and self._providers:
            self.corpus_dir[self._providers[0].name] = self.corpus_dir.pop("")

    def stage_set_up(self) -> None:
        super().stage_set_up()
        for provider in self._providers:
            name = provider.name
            if not self.corpus_dir.get(name):
                require(provider.can_download, f"give --corpus-dir {name}=DIR. {provider.terms}")
                work = set_up.download.planned(name, self.work.download(name))
                self.add_local(f"download.{name}", work)

    def stage_manifests(self) -> None:
        for name in (provider.name for provider in self._providers):
            folder = self.corpus_dir.get(name) or self.work.download(name)
            work = data.manifests.planned(name, folder, self.work.manifests(name))
            self.add(f"manifests.{name}", work)
        for corpus in self.used_corpora:
            if source := self.data.get(corpus):
                work = data.import_source.planned(
                    source,
                    self.manifests(corpus),
                    allow_commands=self.allow_commands,
                    tiers=self.tiers,
                )
                self.add(f"import.{corpus}", work)

    def stage_preparation(self) -> None:
        for corpus in self.used_corpora:
            self._add_split(corpus)
        for corpus in self.trained_corpora:
            self._add_preparation(corpus)

    @property
    def _providers(self) -> list[Provider]:
        found = filter(None, map(self.provider, self.used_corpora))
        return list({provider.name: provider for provider in found}.values())

    def _name_values(self) -> None:
        """In the options that take CORPUS=VALUE, give a lone value its corpus. Check the others."""
        sources = [name for name in self.named_corpora if name not in self.target_corpora]
        owners = {"target": self.target_corpora, "source": sources}
        for name, own in options_of(self).items():
            values = getattr(self, name)
            if not isinstance(values, dict) or own.unnamed not in owners:
                continue
            if "" in values:
                require(bool(owners[own.unnamed]), f"{flag_of(name)} needs --sources")
                values[owners[own.unnamed][0]] = values.pop("")
            for corpus in values:
                # A run.sh may set something for a known corpus that this run does not use.
                provider = provider_of(corpus)
                require(
                    corpus in self.named_corpora or bool(provider and corpus in provider.corpora),
                    f"{flag_of(name)} names '{corpus}', which is not one of: "
                    + " ".join(self.named_corpora),
                )

    def _speech_of(self, corpus: str) -> TargetSpeech:
        return self.target_speech if corpus in self.target_corpora else TargetSpeech()

    def _add_split(self, corpus: str) -> None:
        name, speech = f"split.{corpus}", self._speech_of(corpus)
        work = data.split.planned(
            self.manifests(corpus),
            self.work.split(corpus),
            is_target=corpus in self.target_corpora,
            max_seconds=self.longest_seconds,
            normalize=self.normalize,
            letters=self.letters,
            not_letters=self.not_letters,
            keep_unlabelled=speech.has_unlabelled,
            more_unlabelled=speech.more_unlabelled,
            prepared=self.work.data(corpus),
            cut_long=not self.provider(corpus),
            leaks=self.leak_log(name),
        )
        self.add(name, work, audio_lists=self.audio_lists(corpus))

    def _add_preparation(self, corpus: str) -> None:
        name, speech = f"prepare.{corpus}", self._speech_of(corpus)
        other_targets = [target for target in self.target_corpora if target != corpus]
        work = data.prepare.planned(
            self.work.split(corpus),
            self.work.data(corpus),
            speed=self.speed_factors,
            pitch=self.pitch_factors_of(corpus),
            train_share=speech.train_share,
            labelled_share=speech.labelled_share,
            withheld=self.work.withheld(corpus) if speech.has_unlabelled else None,
            may_lack_unlabelled=speech.may_lack_unlabelled,
            other_target=list(map(self.work.split, other_targets)),
            leaks=self.leak_log(name),
        )
        audio_lists = [file for each in (corpus, *other_targets) for file in self.audio_lists(each)]
        self.add(name, work, audio_lists=audio_lists)
