"""The tables that ESPnet's loader reads, and joining those of several corpora."""

from collections.abc import Mapping
from dataclasses import dataclass, field

Table = tuple[str, Mapping[str, object]]  # ESPnet's name for the type of the values, and the rows


@dataclass
class JoinedTables:
    """`tables` has each input of the model by its name, and `shapes` each utterance's size."""

    tables: dict[str, Table] = field(default_factory=dict)
    shapes: dict[str, str] = field(default_factory=dict)

    def add(self, prefix: str, tables: Mapping[str, Table], shapes: Mapping[str, str]) -> None:
        """Add the utterances in `shapes`. Corpora may share ids, so these get a `prefix`."""
        self.shapes |= {prefix + key: shape for key, shape in shapes.items()}
        for name, (kind, rows) in tables.items():
            _, earlier = self.tables.get(name, (kind, {}))
            self.tables[name] = kind, {**earlier, **{prefix + key: rows[key] for key in shapes}}
