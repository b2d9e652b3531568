"""results.json: a row for each system and test set."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from espnet_ext.data.tables import read_table, read_transcripts
from espnet_ext.files import read_json, read_lines
from espnet_ext.scoring.bootstrap import gain_interval, paired_p_value
from espnet_ext.scoring.error_rates import Score

Row = dict[str, Any]
_YARDSTICKS = ("oracle", "whisper")


class Decoded(NamedTuple):
    """One system on one corpus."""

    system: str
    corpus: str
    data: Path  # holds <test set>/text
    decode: Path  # holds <test set>/text and search.json
    model: Path


def collect_results(
    runs: Sequence[Decoded], baseline: str, exp: Path, metric: str = "wer"
) -> list[Row]:
    """Paths are relative to `exp`. With several corpora, a test set is named <corpus>/<set>.

    Gains and their significance are of `metric`, which is "wer" or "cer".
    """
    several = len({run.corpus for run in runs}) > 1
    scored = [each for run in runs for each in _score(run, exp, several)]
    baselines = {
        row["test_set"]: (row, score) for row, score in scored if row["system"] == baseline
    }
    for row, score in scored:
        if row["system"] != baseline and row["test_set"] in baselines:
            base_row, base_score = baselines[row["test_set"]]
            gain = 100 * (1 - row[metric] / base_row[metric]) if base_row[metric] else None
            counts = [x.words if metric == "wer" else x.characters for x in (score, base_score)]
            row |= {
                "gain_metric": metric,
                "relative_gain": gain,
                "gain_interval": None if gain is None else gain_interval(*counts),
                "p_value": paired_p_value(*counts),
            }
    return [row for row, _ in scored]


def best_on_dev(rows: Sequence[Row]) -> Row:
    """Of the user's own models. The oracle reads transcripts that a user would not have."""
    column = f"dev_{rows[-1].get('gain_metric', 'wer')}"
    return min(rows, key=lambda row: (row["system"] in _YARDSTICKS, row.get(column) or 0))


def audio_places(part: Path) -> Iterator[tuple[str, Path, float, float]]:
    """(id, file, start, duration) for a prepared part, without the seconds that Lhotse takes."""
    for _, line in read_lines(part / "cuts.jsonl.gz"):
        cut = json.loads(line)
        yield (
            cut["id"],
            Path(cut["recording"]["sources"][0]["source"]),
            cut["start"],
            cut["duration"],
        )


def _score(run: Decoded, exp: Path, several: bool) -> Iterator[tuple[Row, Score]]:
    seen = {word for words in read_transcripts(run.data / "train/text").values() for word in words}
    for part in sorted(run.data.glob("test*")):
        ref, hyp = part / "text", run.decode / part.name / "text"
        if run.system == "whisper" and not hyp.exists():  # it is slow, so a run may limit it
            continue
        score = Score.of_files(ref, hyp)
        words = [word for words in read_transcripts(ref).values() for word in words]
        paths = {"model": run.model, "ref": ref, "hyp": hyp}
        row = {
            "system": run.system,
            "test_set": f"{run.corpus}/{part.name}" if several else part.name,
            "corpus": run.corpus,
            **score.summary(),
            "unseen_words": 100 * sum(word not in seen for word in words) / len(words),
            **read_json(run.decode / "search.json"),
            **{name: os.path.relpath(path, exp) for name, path in paths.items()},
            "wer_by_speaker": score.wer_by(read_table(part / "utt2spk")),
        }
        if (part / "utt2age").exists():
            row["wer_by_age"] = score.wer_by(read_table(part / "utt2age"))
        yield row, score
