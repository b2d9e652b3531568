"""Work folders as they are before stage 12, made without any training."""

import gzip
import json
import math
import random

import yaml

from espnet_ext.cli.step import command as steps
from espnet_ext.data.tables import write_table
from espnet_ext.files import read_json, write_json
from espnet_ext.scoring.tuning import write_choice
from tests.speech import WORDS, write_audio


class ScoredWork:
    """Each part has 40 utterances of 5 words, so that a WER is exact to half a point."""

    def __init__(self, root, metric="wer"):
        self.root, self.exp, self.metric = root, root / "exp", metric
        self.references, self.runs = {}, []

    def add_corpus(self, corpus="toy", test_sets=("test",), words=WORDS, speakers="abcdefghij"):
        draw = random.Random(0)
        texts = {f"u{number:02}": draw.choices(words, k=5) for number in range(40)}
        self.references[corpus] = dict.fromkeys(test_sets, texts)
        audio = write_audio(self.root / "audio/speech.wav", WORDS[:3])
        recording = {"sources": [{"source": str(audio)}]}
        cuts = [{"id": key, "start": 0, "duration": 1, "recording": recording} for key in texts]
        manifest = "\n".join(map(json.dumps, cuts))
        voices = {key: number % len(speakers) for number, key in enumerate(texts)}
        for name, seconds in {"train": 1500, "dev": 90, **dict.fromkeys(test_sets, 300)}.items():
            part = self.root / "data" / corpus / name
            write_table(part / "text", {key: " ".join(text) for key, text in texts.items()})
            write_table(part / "utt2spk", {key: speakers[voice] for key, voice in voices.items()})
            write_table(part / "utt2age", {key: 6 + voice % 2 for key, voice in voices.items()})
            write_json(part / "size.json", {"seconds": seconds})
            (part / "cuts.jsonl.gz").write_bytes(gzip.compress(manifest.encode()))
        return self

    def add_system(self, system, dev, *test_wers, corpus="toy", seed=""):
        """A wrong word has an x added. A better system makes some of a worse one's errors."""
        exp = self.root / f"seeds/{seed}/exp" if seed else self.exp
        own = exp / system / corpus
        for (test_set, texts), wer in zip(self.references[corpus].items(), test_wers):
            places = [(key, position) for key in texts for position in range(5)]
            random.Random(0).shuffle(places)
            heard = {key: list(words) for key, words in texts.items()}
            for key, position in places[: round(2 * wer)]:
                heard[key][position] += "x"
            hypotheses = {key: " ".join(words) for key, words in heard.items()}
            write_table(own / "decode" / test_set / "text", hypotheses)
        write_choice(own / "decode", {}, {"wer": dev, "cer": dev}, self.metric)
        (own / "model").mkdir()
        data = self.root / "data" / corpus
        self.runs += ["--run", system, corpus, seed, data, own / "decode", own / "model"]

    def add_training(self, name, updates, start=None, loss=1.0, **constants):
        """`updates` are the counts after each epoch. The config is of a folder that has moved."""
        epochs = [
            {
                "train/total_count": count,
                "train/loss": loss * math.exp(-2 * count / updates[-1]),
                "valid/loss": loss * (0.3 + 0.7 * math.exp(-3 * count / updates[-1])),
                "valid/acc": 1 - 0.4 * loss * (0.3 + 0.7 * math.exp(-3 * count / updates[-1])),
                **{f"train/{key}": value for key, value in constants.items()},
            }
            for count in updates
        ]
        write_json(self.exp / name / "train/history.json", epochs)
        config = {
            "output_dir": f"/elsewhere/exp/{name}/train",
            "transfer_from": start and f"/elsewhere/exp/{start}/network",
        }
        (self.exp / name / "train/config.yaml").write_text(yaml.safe_dump(config))

    def copy_best_model(self):
        write_json(self.exp / "best/model/model.json", {})
        return f"--best-model={self.exp / 'best/model'}"

    def score(self, baseline, *options):
        """Run the step `results`, and return its rows."""
        files = [self.exp / name for name in ("results.json", "RESULTS.md", "report.html")]
        words = [f"--baseline={baseline}", *self.runs, *options, *files]
        steps.commands["results"].main(list(map(str, words)), standalone_mode=False)
        return read_json(files[0])


def work_with(root, metric="wer", **dev_and_test):
    work = ScoredWork(root, metric).add_corpus()
    for system, rates in dev_and_test.items():
        work.add_system(system, *rates)
    return work
