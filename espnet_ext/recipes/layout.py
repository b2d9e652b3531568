"""Where things are in a work folder."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any


def _fixed(name: str) -> Any:
    return property(lambda folder: folder.root / name)


def _named(pattern: str) -> Callable[..., Path]:
    """A method whose arguments fill the pattern's braces, as in `work.dump("an4")`."""
    return lambda folder, *names: folder.root / pattern.format(*names)


@dataclass(frozen=True)
class WorkFolder:
    """What all seeds share. Unless a comment says otherwise, the braces stand for a corpus."""

    root: Path

    exp = _fixed("exp")
    encoder = _fixed("encoder")
    rescorer = _fixed("rescorer")
    sized_config = _fixed("conf/train.yaml")
    fine_tuning_config = _fixed("conf/fine_tuning.yaml")
    candidates = _fixed("conf/candidates.json")
    best_model = _fixed("exp/best/model")
    download = _named("downloads/{}")  # a provider or a model
    manifests = _named("manifests/{}")  # a provider, or <provider>/<corpus>
    lexicon = _named("lexicons/{}.txt")
    split = _named("splits/{}")
    data = _named("data/{}")
    transcripts = _named("data/{}/train/text")
    withheld = _named("withheld/{}/text")
    leak_log = _named("leaks/{}.json")  # a step
    dump = _named("dump/{}")
    dump_shard = _named("dump_parts/{}/{}")  # a corpus and a job's number
    ivectors = _named("ivectors/{}")
    lang = _named("lang/{}")
    pooled_units = _named("lang_pooled/{}.json")
    pooled_lang = _named("lang_pooled/{}/{}")  # a target and a corpus
    word_lm = _named("lm/{}.arpa")
    graph = _named("graph/{}")
    boundaries = _named("boundaries/{}/{}/boundaries.safetensors")  # a corpus, and its units
    tokens = _named("tokens/{}")  # a set of tokens
    parallel_text = _named("parallel_text/{}")


class FineTuningFolder(WorkFolder):
    """In auto1, the pretrained model's features lie beside LF-MMI's."""

    dump = _named("dump_pretrained/{}")
    dump_shard = _named("dump_pretrained_parts/{}/{}")


@dataclass(frozen=True)
class SeedFolder(WorkFolder):
    """What depends on the seed. The first seed's folder is the work folder itself."""

    seed: int | None  # None if the user gave none
    suffix: str  # ends the names of this seed's steps

    # In these four, the braces stand for a model's name, such as mono/an4.
    training = _named("exp/{}/train")
    network = _named("exp/{}/network")
    decode = _named("exp/{}/decode")
    model = _named("exp/{}/model")
    labels = _named("labels/{}")
    self_training_lang = _named("lang_self_training/{}")
    translations = _named("translations/{}/{}/{}")  # who translated, a corpus and a job's number


def seed_folders(work: WorkFolder, seeds: list[int]) -> list[SeedFolder]:
    first = SeedFolder(work.root, seeds[0] if seeds else None, "")
    others = [SeedFolder(work.root / f"seeds/{seed}", seed, f".seed{seed}") for seed in seeds[1:]]
    return [first, *others]
