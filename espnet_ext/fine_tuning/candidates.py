"""Which systems auto1 trains, and for how long: by the speech, the machine and the budget."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

from transformers.models.whisper.tokenization_whisper import LANGUAGES, TO_LANGUAGE_CODE

from espnet_ext.config import require
from espnet_ext.data.parts import test_sets_in
from espnet_ext.data.tables import read_table
from espnet_ext.files import read_json
from espnet_ext.fine_tuning.choice import Candidates
from espnet_ext.fine_tuning.costs import Costs, ModelSize
from espnet_ext.progress import note, warn
from espnet_ext.scoring.results import unseen_share
from espnet_ext.scoring.tuning import MAX_DEV_UTTERANCES

_WHISPERS_FOR_GPUS = {"openai/whisper-large-v3-turbo": ModelSize(1280, 32, 4)}
_WHISPERS = {
    "openai/whisper-small": ModelSize(768, 12, 12),
    "openai/whisper-base": ModelSize(512, 6, 6),
    "openai/whisper-tiny": ModelSize(384, 4, 4),
}
_ENOUGH_PASSES = 2.5  # with time for fewer, a smaller model does better
_LEAST_PASSES = 0.5
_START_UP_SECONDS = 150  # features, imports, checkpoints and the export
_CLOSED_VOCABULARY = 2  # with fewer unseen dev words, in percent, LF-MMI can win
_LFMMI_OPERATIONS = 5e10  # for a second of speech, as if its small network ran at full speed


class Speech(NamedTuple):
    seconds: float
    utterances: int

    @classmethod
    def of(cls, parts: Sequence[Path], most_utterances: float = math.inf) -> Self:
        seconds = sum(read_json(part / "size.json")["seconds"] for part in parts)
        count = sum(len(read_table(part / "utt2spk")) for part in parts)
        share = min(most_utterances / max(count, 1), 1)
        return cls(seconds * share, round(count * share))


@dataclass(frozen=True)
class Wishes:
    """What the configs would do with unlimited time.

    Attributes:
        passes: of fine-tuning, over the transcribed speech.
        most_passes: the same, if Whisper turns out to know the language poorly.
        self_training_passes: the same for self-training, or 0 without untranscribed speech.
        unlabelled_ratio: untranscribed utterances for each transcribed one, in self-training.
        trials, tuning_utterances: how often so many dev utterances are decoded to tune the search.
        has_untrained: Whisper is also decoded as it is, as it may know the language.
    """

    passes: float
    most_passes: float
    self_training_passes: float
    unlabelled_ratio: float
    trials: int
    tuning_utterances: int
    has_untrained: bool


@dataclass(frozen=True)
class Planner:
    """`corpora` are prepared, and the first is the target. `budget` is in seconds."""

    corpora: Sequence[Path]
    whisper_sets: Sequence[str]
    wishes: Wishes
    speed: float
    budget: float

    def from_scratch(self, self_trains: bool) -> Candidates:
        self._announce({"mono": self._lfmmi_seconds()})
        return Candidates(has_lfmmi=True, lfmmi_self_trains=self_trains)

    def with_best_whisper(self, has_gpu: bool) -> Candidates:
        """The largest that the budget can train for long enough, or else the smallest."""
        sizes = _WHISPERS_FOR_GPUS | _WHISPERS if has_gpu else _WHISPERS
        enough = min(_ENOUGH_PASSES / self.wishes.passes, 1)
        fitting = (name for name in sizes if self._affordable_share(sizes[name]) >= enough)
        name = next(fitting, list(sizes)[-1])
        return self.with_model(name, sizes[name], needs_lora=name in _WHISPERS_FOR_GPUS)

    def with_model(self, name: str, size: ModelSize, needs_lora: bool = False) -> Candidates:
        wishes, share = self.wishes, min(self._affordable_share(size), 1)
        passes = max(_to_halves(share * wishes.passes), min(_LEAST_PASSES, wishes.passes))
        more_passes = _to_halves(share * wishes.self_training_passes)
        if wishes.self_training_passes and not more_passes:
            note("there is no time for self-training, so the untranscribed speech is not used")
            return self._without_self_training.with_model(name, size, needs_lora)
        seconds = self._seconds(size, passes, more_passes)
        target = self.corpora[0]
        is_closed = unseen_share(target / "train/text", target / "dev/text") < _CLOSED_VOCABULARY
        if is_closed and sum(seconds.values()) + self._lfmmi_seconds() <= self.budget:
            seconds["mono"] = self._lfmmi_seconds()
        note(f"{name} is fine-tuned, in {passes:g} passes over the transcribed speech")
        self._announce(seconds)
        one_pass = Costs(size, self.speed).training(self._transcribed.seconds)
        spare = _to_halves((self.budget - sum(seconds.values())) / one_pass)
        if extra := min(spare, wishes.most_passes - passes):
            minutes = math.ceil(extra * one_pass / 60)
            note(f"if the model knows the language poorly, it trains for {minutes} minutes more")
        return Candidates(
            model=name,
            needs_lora=needs_lora,
            passes=passes + extra,
            self_training_passes=more_passes,
            pseudo_labels=self._labelled(more_passes).utterances,
            has_untrained="whisper" in seconds,
            has_lfmmi="mono" in seconds,
        )

    def _affordable_share(self, size: ModelSize) -> float:
        """Of the passes that are wished for. The time grows in step with them."""
        wished = self.wishes.passes, self.wishes.self_training_passes
        fixed = sum(self._seconds(size, 0, 1e-9 * wished[1]).values())
        return (self.budget - fixed) / (sum(self._seconds(size, *wished).values()) - fixed)

    def _seconds(self, size: ModelSize, passes: float, more_passes: float) -> dict[str, float]:
        costs, wishes, target = Costs(size, self.speed), self.wishes, self.corpora[0]
        tests, dev = test_sets_in(target), Speech.of([target / "dev"], MAX_DEV_UTTERANCES)
        tuning = wishes.trials * Speech.of([target / "dev"], wishes.tuning_utterances).seconds
        tuning += dev.seconds
        fixed = costs.decoding(tuning + Speech.of(tests).seconds) + _START_UP_SECONDS
        one_pass, seconds = costs.training(self._transcribed.seconds), {}
        if wishes.has_untrained and size.decoder_layers:
            own = [x for x in tests if x.name in self.whisper_sets or not self.whisper_sets]
            seconds["whisper"] = sum(costs.untrained_decoding(*x) for x in (dev, Speech.of(own)))
        seconds["fine_tuned"] = fixed + passes * one_pass
        if more_passes:
            training = more_passes * (1 + wishes.unlabelled_ratio) * one_pass
            labelling = costs.decoding(self._labelled(more_passes).seconds)
            seconds["self_trained"] = fixed + labelling + training
        return seconds

    @property
    def _without_self_training(self) -> Planner:
        return replace(self, wishes=replace(self.wishes, self_training_passes=0))

    @property
    def _transcribed(self) -> Speech:
        return Speech.of([corpus / "train" for corpus in self.corpora])

    def _labelled(self, passes: float) -> Speech:
        """As much untranscribed speech as so many passes of self-training read."""
        if not passes:
            return Speech(0, 0)
        wanted = passes * self.wishes.unlabelled_ratio * self._transcribed.utterances
        target = self.corpora[0]
        copies = Speech.of([target / "train_sp"]).utterances / len(
            read_table(target / "train/text")
        )
        with_copies = Speech.of([target / "unlabelled"], wanted * copies)
        return Speech(with_copies.seconds / copies, math.ceil(with_copies.utterances / copies))

    def _lfmmi_seconds(self) -> float:
        speech = Speech.of([self.corpora[0] / "train"]).seconds
        return speech * _LFMMI_OPERATIONS / self.speed + _START_UP_SECONDS / 3

    def _announce(self, seconds: dict[str, float]) -> None:
        each = ", ".join(f"{name} {math.ceil(own / 60)}" for name, own in seconds.items())
        total = sum(seconds.values())
        note(f"the rest will take about {math.ceil(total / 60)} minutes ({each})")
        if total > self.budget:
            warn(f"nothing fits into --time-budget {self.budget / 60:g} on this machine")


def unlabelled_share(corpus: Path) -> float:
    """A prepared corpus's untranscribed speech, as a share of its transcribed. Both have copies."""
    if not (corpus / "unlabelled/size.json").exists():
        return 0.0
    return Speech.of([corpus / "unlabelled"]).seconds / Speech.of([corpus / "train_sp"]).seconds


def whisper_may_know(language: str) -> bool:
    """Without a code, it may. Another spelling of one of its codes must not pass for a new one."""
    if not language or language in LANGUAGES:
        return True
    plain = re.split(r"[-_]", language.lower())[0]
    code = TO_LANGUAGE_CODE.get(plain, plain)
    require(code not in LANGUAGES, f"--language: Whisper's code for '{language}' is {code}")
    note(
        f"'{language}' is not one of Whisper's codes, such as en or ru, so untrained Whisper "
        "is not a candidate"
    )
    return False


def _to_halves(passes: float) -> float:
    return max(math.floor(2 * passes + 1e-6) / 2, 0)
