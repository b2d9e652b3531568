"""The corpora of one training run, merged into the tables that ESPnet's loader reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from espnet_ext.config import require
from espnet_ext.data.archives import read_archive
from espnet_ext.data.parts import original_id
from espnet_ext.data.tables import read_table
from espnet_ext.features.interface import Features
from espnet_ext.features.registry import read_features
from espnet_ext.files import read_text
from espnet_ext.lfmmi.graph import Graph
from espnet_ext.lfmmi.units import Units
from espnet_ext.training.tables import JoinedTables, Table

_INDEXES = {"speech": "feats.scp", "numerator": "numerators.scp", "ivector": "ivectors.scp"}


@dataclass(frozen=True)
class TrainingCorpus:
    """`dump`, `lang` and `ivectors` are the folders that stages 3 and 4 write."""

    name: str
    weight: float
    dump: str
    lang: str
    ivectors: str | None = None

    def __post_init__(self) -> None:
        require(self.weight > 0, f"the weight of {self.name} must be positive")

    def folders(self, part: str) -> dict[str, Path]:
        folders = {"speech": self.dump, "numerator": self.lang, "ivector": self.ivectors}
        return {name: Path(folder) / part for name, folder in folders.items() if folder}

    def parts(self, part: str) -> list[str]:
        """Pseudo-labelled speech, if `lang` has any, goes with the training set."""
        has_more = part == "train_sp" and Path(self.lang, "unlabelled").exists()
        return [part, "unlabelled"] if has_more else [part]

    def untranscribed(self) -> tuple[dict[str, Table], dict[str, str]]:
        """The loader's tables and shapes. Of an utterance's copies only one is labelled."""
        folders = self.folders("unlabelled")
        del folders["numerator"]
        shapes = read_table(folders["speech"] / "speech_shape")
        one_copy = {original_id(key): key for key in sorted(shapes, reverse=True)}
        usable = {key: shapes[key] for key in one_copy.values() if not shapes[key].startswith("0,")}
        require(bool(usable), f"every untranscribed utterance of {self.name} is too short")
        return _tables_in(folders), usable

    def features(self) -> Features:
        return read_features(Path(self.dump))

    def ivector_size(self) -> int:
        if not self.ivectors:
            return 0
        return len(next(iter(read_archive(Path(self.ivectors, "dev", "ivectors.scp")).values())))

    def units(self) -> Units:
        return Units.read(Path(self.lang) / "units.json")

    def den_graph(self) -> Graph:
        return Graph.from_text(read_text(Path(self.lang) / "den.fst.txt"))


def _tables_in(folders: dict[str, Path]) -> dict[str, Table]:
    return {name: ("kaldi_ark", read_table(own / _INDEXES[name])) for name, own in folders.items()}


def joined_tables(corpora: Sequence[TrainingCorpus], part: str) -> JoinedTables:
    """The loader's tables for the utterances that have a numerator graph."""
    joined = JoinedTables()
    for index, corpus in enumerate(corpora):
        for own in corpus.parts(part):
            folders = corpus.folders(own)
            tables = _tables_in(folders)
            _, keys = tables["numerator"]
            tables["corpus"] = "text_int", dict.fromkeys(keys, index)
            shapes = read_table(folders["speech"] / "speech_shape")
            prefix = f"{corpus.name}/" if own == part else f"{corpus.name}/{own}/"
            joined.add(prefix, tables, {key: shapes[key] for key in keys})
    return joined
