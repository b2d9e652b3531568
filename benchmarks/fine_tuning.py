"""Fine-tuning Whisper against transformers' Seq2SeqTrainer, which pads every utterance to 30 s.

Both are timed as programs on one thread, from a prepared corpus to a saved model, with the same
passes, batch size and learning rate. Then each transcribes the test set, and the half of the
training set that neither was given.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.comparison import Comparison, Row, attempt
from benchmarks.measure import measure_program
from benchmarks.peers import ROOT
from espnet_ext.attention.network import AsrNetwork
from espnet_ext.config import read_yaml
from espnet_ext.corpora.hub_download import fetch_model
from espnet_ext.data.parts import read_utterances
from espnet_ext.data.tables import read_table
from espnet_ext.features.hub_models import SAMPLE_RATE
from espnet_ext.model_folder import chosen_options
from espnet_ext.scoring.bootstrap import paired_p_value
from espnet_ext.scoring.error_rates import count_errors, error_rate
from espnet_ext.search.beam import BeamOptions
from espnet_ext.text.cleaner import Cleaner
from espnet_ext.whisper_baseline import Whisper, as_transcript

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
        trained = Path(folder, "trained")
        worker = sys.executable, "-m", "benchmarks.seq2seq_worker"
        settings = _LANGUAGE, _PASSES, batch_size, rate
        theirs = measure_program(*worker, hub, data / "train", trained, *settings, cwd=ROOT)
        remark = error_rates(work, trained)
    return Comparison(name, "Seq2SeqTrainer", ours, theirs, remark)


def error_rates(work: Path, peer: Path) -> str:
    """Ours searches as its recipe chose on dev, and the peer greedily, as it does by default."""
    split, exp = work / "splits" / _CORPUS, work / "exp/fine_tuned" / _CORPUS
    trained_on, cleaner = read_table(work / "data" / _CORPUS / "train/text"), Cleaner.read(split)
    everything = [*read_utterances(split / "train"), *read_utterances(split / "test")]
    unseen = [each for each in everything if each.id not in trained_on]
    samples, texts = [x.read(SAMPLE_RATE) for x in unseen], [x.text or "" for x in unseen]

    network = AsrNetwork.load(exp / "network")
    search = BeamOptions(**chosen_options(exp / "decode/search.json"))
    ours = map(cleaner, network.transcribe(map(network.features, samples), search))
    heard = zip(Whisper(peer, _LANGUAGE)(samples), texts, strict=True)
    theirs = (as_transcript(own.prose, _LANGUAGE, cleaner, text) for own, text in heard)
    references = [text.split() for text in texts]
    counts = [count_errors(references, [x.split() for x in side]) for side in (ours, theirs)]
    return (
        f"WER {error_rate(counts[0]):.1f}% against {error_rate(counts[1]):.1f}% on "
        f"{sum(map(len, references))} words (p = {paired_p_value(*counts):.3f})"
    )
