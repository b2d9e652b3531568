"""The corpora of one training run, merged into the tables that ESPnet's loader reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from espnet_ext.config import require
from espnet_ext.data.archives import read_archive
from espnet_ext.data.tables import read_table
from espnet_ext.files import read_json, read_text
from espnet_ext.lfmmi.graph import Graph
from espnet_ext.lfmmi.units import Units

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

    def features(self) -> dict[str, Any]:
        return read_json(Path(self.dump) / "features.json")

    def ivector_size(self) -> int:
        if not self.ivectors:
            return 0
        return len(next(iter(read_archive(Path(self.ivectors, "dev", "ivectors.scp")).values())))

    def units(self) -> Units:
        return Units.read(Path(self.lang) / "units.json")

    def den_graph(self) -> Graph:
        return Graph.from_text(read_text(Path(self.lang) / "den.fst.txt"))


def merge_tables(
    corpora: Sequence[TrainingCorpus], part: str
) -> tuple[dict[str, tuple[str, dict[str, str]]], dict[str, str]]:
    """Return each input's type and rows, and the shapes of the speech."""
    merged: dict[str, dict[str, str]] = {}
    for index, corpus in enumerate(corpora):
        for own in corpus.parts(part):
            folders = corpus.folders(own)
            tables = {name: read_table(path / _INDEXES[name]) for name, path in folders.items()}
            tables["shape"] = read_table(folders["speech"] / "speech_shape")
            tables["corpus"] = dict.fromkeys(tables["numerator"], str(index))
            prefix = corpus.name if own == part else f"{corpus.name}/{own}"  # ids may repeat
            for name, table in tables.items():
                rows = {f"{prefix}/{key}": table[key] for key in tables["numerator"]}
                merged.setdefault(name, {}).update(rows)
    shapes = merged.pop("shape")
    kinds = {name: "text_int" if name == "corpus" else "kaldi_ark" for name in merged}
    return {name: (kinds[name], rows) for name, rows in merged.items()}, shapes
