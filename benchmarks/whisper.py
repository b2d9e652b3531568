"""From samples to text, against the Whisper of a recipe's run, on its test speech.

WHISPER_PEER_RESULTS names the results.json of a run with --whisper. Loading is not timed.
"""

import itertools
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.comparison import Comparison
from benchmarks.measure import measure
from espnet_ext import Recognizer
from espnet_ext.config import require
from espnet_ext.data.audio import read_audio
from espnet_ext.features.hub_models import SAMPLE_RATE
from espnet_ext.files import read_json
from espnet_ext.scoring.results_file import audio_places, best_trained
from espnet_ext.whisper_baseline import Whisper


def compare() -> Iterator[Comparison]:
    require("WHISPER_PEER_RESULTS" in os.environ, "set WHISPER_PEER_RESULTS; see docs/speed.md")
    results = Path(os.environ["WHISPER_PEER_RESULTS"])
    exp, rows = results.parent, read_json(results)
    peer = next(row for row in rows if row["system"] == "whisper")
    best = best_trained([row for row in rows if row["test_set"] == peer["test_set"]])
    places = itertools.islice(audio_places((exp / peer["ref"]).parent), 0, 640, 20)
    audio = [read_audio(path, SAMPLE_RATE, start, start + size) for _, path, start, size in places]
    ours = partial(Recognizer(exp / best["model"]).batch, sample_rate=SAMPLE_RATE)
    whisper = Whisper(exp / peer["model"], "en")
    ours(audio[:1]), whisper(audio[:1])
    for own in (audio[1:2], audio):
        mine, theirs = (measure(partial(each, own)) for each in (ours, whisper))
        remark = f"{sum(map(len, own)) / SAMPLE_RATE:.0f} s of speech, by {best['system']}"
        yield Comparison(f"whisper/{len(own)}", "Whisper", mine, theirs, remark)
