"""Where things are in a work folder."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class WorkFolder:
    """What all seeds share."""

    root: Path

    @property
    def exp(self) -> Path:
        return self.root / "exp"

    @property
    def encoder(self) -> Path:
        return self.root / "encoder"

    @property
    def rescorer(self) -> Path:
        return self.root / "rescorer"

    @property
    def sized_config(self) -> Path:
        return self.root / "conf/train.yaml"

    def download(self, name: str) -> Path:
        return self.root / "downloads" / name

    def manifests(self, name: str) -> Path:
        return self.root / "manifests" / name

    def lexicon(self, corpus: str) -> Path:
        return self.root / "lexicons" / f"{corpus}.txt"

    def split(self, corpus: str) -> Path:
        return self.root / "splits" / corpus

    def data(self, corpus: str) -> Path:
        return self.root / "data" / corpus

    def transcripts(self, corpus: str) -> Path:
        return self.data(corpus) / "train/text"

    def withheld(self, corpus: str) -> Path:
        return self.root / "withheld" / corpus / "text"

    def leak_log(self, step: str) -> Path:
        return self.root / "leaks" / f"{step}.json"

    def dump(self, corpus: str) -> Path:
        return self.root / "dump" / corpus

    def dump_shard(self, corpus: str, number: int) -> Path:
        return self.root / "dump_parts" / corpus / str(number)

    def ivectors(self, corpus: str) -> Path:
        return self.root / "ivectors" / corpus

    def lang(self, corpus: str) -> Path:
        return self.root / "lang" / corpus

    def word_lm(self, name: str) -> Path:
        return self.root / "lm" / f"{name}.arpa"

    def graph(self, corpus: str) -> Path:
        return self.root / "graph" / corpus

    def tokens(self, name: str) -> Path:
        return self.root / "tokens" / name

    def parallel_text(self, corpus: str) -> Path:
        return self.root / "parallel_text" / corpus


@dataclass(frozen=True)
class SeedFolder(WorkFolder):
    """What depends on the seed. The first seed's is the work folder itself.

    A `name` is a model's folder under exp/, such as mono/an4.

    Attributes:
        seed: None if the user gave none.
        suffix: ends the names of its steps.
    """

    seed: int | None
    suffix: str

    def training(self, name: str) -> Path:
        return self.exp / name / "train"

    def network(self, name: str) -> Path:
        return self.exp / name / "network"

    def decode(self, name: str) -> Path:
        return self.exp / name / "decode"

    def model(self, name: str) -> Path:
        return self.exp / name / "model"

    def labels(self, name: str) -> Path:
        return self.root / "labels" / name

    def self_training_lang(self, corpus: str) -> Path:
        return self.root / "lang_self_training" / corpus

    def translations(self, kind: str, corpus: str, shard: int) -> Path:
        return self.root / "translations" / kind / corpus / str(shard)


def seed_folders(work: WorkFolder, seeds: list[int]) -> list[SeedFolder]:
    first = SeedFolder(work.root, seeds[0] if seeds else None, "")
    others = [SeedFolder(work.root / f"seeds/{seed}", seed, f".seed{seed}") for seed in seeds[1:]]
    return [first, *others]
