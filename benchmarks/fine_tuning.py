"""Fine-tuning Whisper against transformers' Seq2SeqTrainer, which pads every utterance to 30 s.

Both are timed as programs on one thread, from a prepared corpus to a saved model, with the same
passes, batch size and learning rate. Then each transcribes the test set.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.comparison import Comparison, Row, attempt
from benchmarks.measure import measure_program
from benchmarks.peers import ROOT
from espnet_ext.config import read_yaml
from espnet_ext.corpora.hub_download import fetch_model
from espnet_ext.scoring.error_rates import Score, error_rate
from espnet_ext.text.cleaner import Cleaner
from espnet_ext.whisper_baseline import Whisper, decode_with_whisper

_CORPUS, _LANGUAGE, _PASSES = "asterisk_fr", "fr", 2


def compare() -> Iterator[Row]:
    model = os.environ.get("FINE_TUNING_MODEL", "openai/whisper-tiny")
    yield attempt(f"fine_tuning/{model.rpartition('/')[2]}", _race, model)


def _race(name: str, model: str) -> Comparison:
    with tempfile.TemporaryDirectory() as folder:
        work, hub = Path(folder, "work"), Path(folder, "hub")
        fetch_model(model, hub)
        recipe = [ROOT / "egs2/custom/auto1/run.sh", f"--target={_CORPUS}", f"--work-dir={work}"]
        recipe += [f"--pretrained={hub}", f"--train-args=--passes {_PASSES}", "--word-lm=false"]
        recipe += ["--speed-factors=1.0", "--max-seconds=25", "--target-share=0.5", "--cores=1"]
        measure_program(*recipe, "--stop-stage=3")
        ours = measure_program(*recipe, "--stage=4", "--stop-stage=4")
        ours = ours.then(measure_program(*recipe, "--stage=6", "--stop-stage=6"))
        measure_program(*recipe, "--stage=7", "--stop-stage=7")

        data, exp = work / "data" / _CORPUS, work / "exp/fine_tuned" / _CORPUS
        used = read_yaml(work / "conf/fine_tuning.yaml")
        rate = used["optim_conf"]["lr"] * used["tuned_lr_factor"]
        batch_size = read_yaml(exp / "train/config.yaml")["batch_size"]
        trained, decode = Path(folder, "trained"), Path(folder, "decode")
        worker = sys.executable, "-m", "benchmarks.seq2seq_worker"
        settings = _LANGUAGE, _PASSES, batch_size, rate
        theirs = measure_program(*worker, hub, data / "train", trained, *settings, cwd=ROOT)
        cleaner = Cleaner.read(work / "splits" / _CORPUS)
        decode_with_whisper(Whisper(trained, _LANGUAGE), data, cleaner, (), "wer", decode)
        our_wer, their_wer = (
            error_rate(Score.of_files(data / "test/text", own / "test/text").words)
            for own in (exp / "decode", decode)
        )
    remark = f"WER {our_wer:.1f}% against {their_wer:.1f}%"
    return Comparison(name, "Seq2SeqTrainer", ours, theirs, remark)
