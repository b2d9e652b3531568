"""results.json: a row for each system and test set."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean, stdev
from typing import NamedTuple

from espnet_ext.data.parts import test_sets_in
from espnet_ext.data.tables import read_table, read_transcripts
from espnet_ext.files import read_json
from espnet_ext.scoring.bootstrap import gain_interval, paired_p_value
from espnet_ext.scoring.error_rates import Score, error_rate
from espnet_ext.scoring.results_file import (
    SEARCH_FILE,
    WHISPER,
    Row,
    best_on_dev,
    by_corpus,
    dev_rate,
)


class Decoded(NamedTuple):
    """One system on one corpus, from one seed."""

    system: str
    corpus: str
    seed: str
    data: Path  # holds <test set>/text
    decode: Path  # holds <test set>/text and search.json
    model: Path


class _Scored(NamedTuple):
    row: Row
    score: Score  # the mean over the seeds


def collect_results(
    runs: Sequence[Decoded],
    baseline: str,
    exp: Path,
    controls: Mapping[str, str] = {},
    best_model: Path | None = None,
) -> list[Row]:
    """Paths are relative to `exp`. With several corpora, a test set is named <corpus>/<set>.

    Gains count from `baseline`, but for the systems that have one of their own in `controls`.
    `best_model` is a copy of the model that is best on dev.
    """
    seeds_of = defaultdict(list)
    for run in runs:
        seeds_of[run.system, run.corpus].append(run)
    has_several_corpora = len({run.corpus for run in runs}) > 1
    scored = {}
    for (system, corpus), own in seeds_of.items():
        for part in test_sets_in(own[0].data):
            if system != WHISPER or (own[0].decode / part.name).exists():  # see --whisper-sets
                test_set = f"{corpus}/{part.name}" if has_several_corpora else part.name
                scored[system, test_set] = _score(own, part, test_set, exp)
    for (system, test_set), each in scored.items():
        each.row["baseline"] = system == baseline
        other = controls.get(system, baseline)
        if other != system and (other, test_set) in scored:
            each.row.update(_gain(each, scored[other, test_set]))
    rows = [each.row for each in scored.values()]
    _mark_best(rows)
    for row in rows:
        if best_model and row["best"]:
            row["best_model"] = os.path.relpath(best_model, exp)
    return rows


def _score(runs: Sequence[Decoded], part: Path, test_set: str, exp: Path) -> _Scored:
    ref, scores, seeds = part / "text", [], []
    for run in runs:
        hyp, choice = run.decode / part.name / "text", read_json(run.decode / SEARCH_FILE)
        choice.pop("dev_calibration", None)
        scores.append(Score.of_files(ref, hyp))
        rates = {name: error_rate(scores[-1].counts(name)) for name in ("wer", "cer")}
        paths = {"model": os.path.relpath(run.model, exp), "hyp": os.path.relpath(hyp, exp)}
        seeds.append({"metric": choice.pop("dev_metric"), **rates, **choice, **paths})
    score = Score.mean(scores)
    row = {
        "system": runs[0].system,
        "test_set": test_set,
        "corpus": runs[0].corpus,
        **min(seeds, key=dev_rate),
        **score.summary(),
        "unseen_words": unseen_share(runs[0].data / "train/text", ref),
        "ref": os.path.relpath(ref, exp),
    }
    keys = ("character_substitutions", "character_deletions", "character_insertions", "characters")
    row.update(zip(keys, score.characters.sum(0).tolist(), strict=True))
    for group, file in (("speaker", part / "utt2spk"), ("age", part / "utt2age")):
        if file.exists():
            for name in ("wer", "cer"):
                row[f"{name}_by_{group}"] = score.rates_by(read_table(file), name)
    if len(runs) > 1:
        row["seeds"] = [{"seed": int(run.seed), **own} for run, own in zip(runs, seeds)]
        for name in ("wer", "cer"):
            row[f"dev_{name}"] = fmean(own[f"dev_{name}"] for own in seeds)
            row[f"{name}_spread"] = stdev(own[name] for own in seeds)
    return _Scored(row, score)


def unseen_share(training: Path, ref: Path) -> float:
    seen = {word for words in read_transcripts(training).values() for word in words}
    tested = [word for words in read_transcripts(ref).values() for word in words]
    return 100 * sum(word not in seen for word in tested) / len(tested)


def _gain(own: _Scored, base: _Scored) -> Row:
    metric = own.row["metric"]
    counts = own.score.by_unit(metric), base.score.by_unit(metric)
    return {
        "compared_with": base.row["system"],
        "gain_metric": metric,
        "relative_gain": 100 * (1 - own.row[metric] / rate) if (rate := base.row[metric]) else None,
        "gain_interval": gain_interval(*counts),
        "p_value": paired_p_value(*counts),
    }


def _mark_best(rows: Sequence[Row]) -> None:
    """One system for each corpus, chosen on dev. Untrained Whisper can be the one."""
    for own in by_corpus(rows).values():
        best = best_on_dev(own)
        for row in own:
            row["best"] = row["system"] == best["system"]
