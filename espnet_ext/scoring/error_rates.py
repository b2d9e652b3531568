"""Word and character errors for each utterance, counted by jiwer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import jiwer
import numpy as np

from espnet_ext.data.tables import read_table, read_transcripts
from espnet_ext.errors import InputError, examples
from espnet_ext.progress import warn
from espnet_ext.scoring.bootstrap import rate_interval

_MIN_SPEAKERS = 8  # fewer tell too little of how speakers vary
_KINDS = ("substitute", "delete", "insert")


def aligned_chunks(references: Sequence[list[str]], hypotheses: Sequence[list[str]]) -> list[Any]:
    # The texts are already tokens, and jiwer's own transforms would change characters' spaces.
    given: list[Any] = [lambda _: list(references), lambda _: list(hypotheses)]
    return jiwer.process_words("", "", *given).alignments


def count_errors(references: Sequence[list[str]], hypotheses: Sequence[list[str]]) -> np.ndarray:
    """(U, 4): substitutions, deletions, insertions and reference tokens."""
    counts = np.zeros((len(references), 4), np.int64)
    counts[:, 3] = [len(tokens) for tokens in references]
    for row, chunks in zip(counts, aligned_chunks(references, hypotheses), strict=True):
        for chunk in chunks:
            if chunk.type != "equal":
                sizes = (
                    chunk.ref_end_idx - chunk.ref_start_idx,
                    chunk.hyp_end_idx - chunk.hyp_start_idx,
                )
                row[_KINDS.index(chunk.type)] += max(sizes)
    return counts


def error_rate(counts: np.ndarray) -> float | None:
    """In percent, or None without reference tokens."""
    total = counts.sum(0)
    return float(100 * total[:3].sum() / total[3]) if total[3] else None


@dataclass(frozen=True)
class Score:
    ids: list[str]
    words: np.ndarray  # (U, 4), from `count_errors`
    characters: np.ndarray  # the same; a space between words is a character, as in ESPnet
    speakers: list[str] | None = None  # of each utterance

    @classmethod
    def of_files(cls, ref: Path, hyp: Path) -> Score:
        """The speakers are those of the utt2spk beside `ref`, if it has every utterance."""
        references, hypotheses = read_transcripts(ref), read_transcripts(hyp)
        if not any(references.values()):
            raise InputError(f"{ref} has no words; each line should be `id word word...`")
        if unknown := sorted(hypotheses.keys() - references.keys()):
            raise InputError(f"{hyp} has ids that {ref} lacks: {examples(unknown)}")
        if missing := sorted(references.keys() - hypotheses.keys()):
            warn(f"{hyp} lacks {len(missing)} utterances, counted as deleted: {examples(missing)}")
        ids = sorted(references)
        words = [[table.get(key, []) for key in ids] for table in (references, hypotheses)]
        utt2spk = ref.with_name("utt2spk")
        speakers = read_table(utt2spk) if utt2spk.is_file() else {}
        known = [speakers[key] for key in ids] if speakers.keys() >= set(ids) else None
        return replace(cls.of_words(ids, *words), speakers=known)

    @classmethod
    def mean(cls, scores: Sequence[Score]) -> Score:
        """The mean of several systems' scores on the same utterances."""
        if len(scores) == 1:
            return scores[0]
        words = np.mean([each.words for each in scores], 0)
        characters = np.mean([each.characters for each in scores], 0)
        return replace(scores[0], words=words, characters=characters)

    @classmethod
    def of_words(
        cls, ids: list[str], references: list[list[str]], hypotheses: list[list[str]]
    ) -> Score:
        characters = [[list(" ".join(each)) for each in side] for side in (references, hypotheses)]
        return cls(ids, count_errors(references, hypotheses), count_errors(*characters))

    def counts(self, metric: str) -> np.ndarray:
        return self.words if metric == "wer" else self.characters

    @property
    def resampled(self) -> str:
        """The independent unit: speakers if there are enough, as their utterances are alike."""
        speakers = len(set(self.speakers or ()))
        return "speakers" if _MIN_SPEAKERS <= speakers < len(self.ids) else "utterances"

    def by_unit(self, metric: str) -> np.ndarray:
        """The counts of each speaker or utterance, whichever is resampled."""
        if self.speakers and self.resampled == "speakers":
            return _sums_by(self.speakers, self.counts(metric))[1]
        return self.counts(metric)

    def summary(self) -> dict[str, Any]:
        substitutions, deletions, insertions, words = self.words.sum(0).tolist()
        return {
            "wer": error_rate(self.words),
            "cer": error_rate(self.characters),
            "wer_interval": rate_interval(self.by_unit("wer")),
            "cer_interval": rate_interval(self.by_unit("cer")),
            "resampled": self.resampled,
            "resampled_units": len(self.by_unit("wer")),
            "utterances": len(self.ids),
            "words": words,
            "substitutions": substitutions,
            "deletions": deletions,
            "insertions": insertions,
        }

    def rates_by(self, groups: dict[str, str], metric: str) -> dict[str, float | None]:
        """The error rate of each speaker, age or other group that `groups` puts utterances in."""
        names, totals = _sums_by([groups.get(key, "?") for key in self.ids], self.counts(metric))
        return {name: error_rate(total[None]) for name, total in zip(names, totals, strict=True)}


def _sums_by(groups: list[str], counts: np.ndarray) -> tuple[list[str], np.ndarray]:
    names, index = np.unique(groups, return_inverse=True)
    totals = np.zeros((len(names), 4), counts.dtype)
    np.add.at(totals, index, counts)
    return names.tolist(), totals
