"""Starting an acoustic network from the layers of a trained one."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from espnet_ext.config import require
from espnet_ext.features.registry import read_features
from espnet_ext.files import read_json
from espnet_ext.lfmmi.corpus import TrainingCorpus
from espnet_ext.lfmmi.network import AcousticNetwork
from espnet_ext.lfmmi.units import Units
from espnet_ext.progress import note
from espnet_ext.training.source_model import SourceModel
from espnet_ext.training.transfer import Transfer, copy_weights

HEAD_UNITS_FILE = "head_units.json"  # the units of each head, by corpus
TRANSFER_DEFAULTS = {"lr_factor": 0.25, "keep_head": False}  # as in the paper


def copy_layers(
    transfer: Transfer, source: Path, network: AcousticNetwork, corpora: Sequence[TrainingCorpus]
) -> list[str]:
    """Copy from a network's or a model's folder, and return the names of the copied weights.

    With `keep_head`, a corpus gets the source's head for a corpus of that name, if there is one.
    Its output rows go by unit, and those of a unit that the source lacks start at 0.
    """
    transfer.require_same_features(source, read_features(source), corpora[0].features())
    trained = AcousticNetwork.load(source)
    theirs, ours = trained.layout["encoder_conf"], network.layout["encoder_conf"]
    keys = sorted((theirs.keys() | ours.keys()) - {"dropout", "input_dropout"})
    different = {key: theirs.get(key) for key in keys if theirs.get(key) != ours.get(key)}
    require(not different, f"{source} has another encoder_conf: {different}")
    weights, parts = trained.encoder.state_dict(prefix="encoder."), ["encoder"]
    if trained.preencoder:
        parts.append("preencoder")
        weights |= trained.preencoder.state_dict(prefix="preencoder.")
    parts = list(transfer.parts) or parts
    for index, corpus in enumerate(corpora):
        if transfer.keep_head and corpus.name in trained.corpora:
            require(
                trained.layout["head_conf"] == network.layout["head_conf"],
                f"{source} has another head_conf: {trained.layout['head_conf']}. "
                "Use the same, or set keep_head to false in transfer_conf",
            )
            parts.append(f"heads.{index}")
            head = trained.head(corpus.name).state_dict(prefix=f"heads.{index}.")
            weights |= _with_rows_for(corpus.units(), head, _units_of(source, corpus.name))
    return copy_weights(SourceModel(source, weights, {}), network, parts, {})


def _units_of(source: Path, corpus: str) -> Units:
    """Release 0.3.0 kept units only in a model folder, and only for the model's own corpus."""
    if (source / HEAD_UNITS_FILE).exists():
        return Units.from_json(read_json(source / HEAD_UNITS_FILE)[corpus])
    if (source / "model.json").exists() and read_json(source / "model.json")["corpus"] == corpus:
        return Units.read(source / "units.json")
    return Units(False, [])


def _with_rows_for(ours: Units, head: dict[str, Tensor], theirs: Units) -> dict[str, Tensor]:
    """The weights of a `head` for the units `theirs`, with its output layers rearranged."""
    nearest = list(map(theirs.nearest_to, ours.contexts))
    if new := nearest.count(None):
        note(f"{new} of {len(nearest)} units are new to the copied head")
    rearranged = dict(head)
    for name, weight in head.items():
        if name.split(".")[-2] in ("output", "xent_output"):
            by_unit = weight.unflatten(0, (-1, 2))  # a unit has two pdfs
            rows = [torch.zeros_like(by_unit[0]) if n is None else by_unit[n] for n in nearest]
            rearranged[name] = torch.cat(rows)
    return rearranged
