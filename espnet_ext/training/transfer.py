"""Starting a model from the weights of another, in a way that cannot be silently wrong."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from espnet_ext.config import require
from espnet_ext.errors import InputError, examples, unknown_name
from espnet_ext.progress import note, warn
from espnet_ext.training.source_model import SourceModel, features_of, tokens_of

_USUAL_PARTS = ("preencoder", "encoder", "decoder", "ctc")  # `normalize` is the target's own
_WHERE_FROM = {"model", "config"}  # of a pretrained part, before and after it is saved
_ROW_FOR_EACH_TOKEN = re.compile(r"(decoder\.(embed(\.0)?|output(_layer)?)|ctc_lo)\.(weight|bias)$")


@dataclass(frozen=True)
class Transfer:
    """`transfer_conf`, for every method.

    Attributes:
        parts: what is copied, such as `encoder` or `decoder.embed`. By default, all that both
            models have.
        keep_head: also copy the layers that belong to the tokens or units.
        lr_factor: the copied layers' share of the learning rate.
        lr_factors: such shares for any layers, by name. They win over `lr_factor`. 0 freezes.
        any_features: copy an encoder that was trained on other features.
    """

    parts: Sequence[str] = ()
    keep_head: bool = True
    lr_factor: float = 1.0
    lr_factors: dict[str, float] = field(default_factory=dict)
    any_features: bool = False

    def __post_init__(self) -> None:
        require(not isinstance(self.parts, str), "parts is a list, such as [encoder]")
        require(self.lr_factor >= 0, "lr_factor cannot be negative")
        require(min(self.lr_factors.values(), default=0) >= 0, "lr_factors cannot be negative")

    def __call__(self, source: SourceModel, model: nn.Module, config: Mapping[str, Any]) -> None:
        """For attention models. `config` describes `model` with ESPnet's keys."""
        own = model.state_dict()
        parts = self.parts or [
            part for part in _USUAL_PARTS if under(part, own) and under(part, source.weights)
        ]
        require(bool(parts), f"{source.path} has no encoder, decoder or ctc to copy")
        theirs, ours = features_of(source.config), features_of(config)
        if theirs and ours and any(part.startswith("encoder") for part in parts):
            self.require_same_features(source.path, theirs, ours)
        for part in parts:
            _compare_settings(part, source, config)
        copied = copy_weights(source, model, parts, config, self.keep_head)
        model.lr_factors = self.learning_rate_factors(model, copied)  # type: ignore[assignment]

    def require_same_features(self, source: Path, theirs: object, ours: object) -> None:
        require(
            theirs == ours or self.any_features,
            f"{source} was trained on the features {theirs}, not {ours}. "
            "Use the same, or set any_features in transfer_conf",
        )

    def learning_rate_factors(self, model: nn.Module, copied: Iterable[str]) -> dict[Tensor, float]:
        """For `grouped_optimizer`. The longest name that covers a parameter sets its factor."""
        parameters = dict(model.named_parameters())
        by_name: dict[Tensor, float] = {}
        for part in sorted(self.lr_factors, key=len):
            by_name |= {parameters[x]: self.lr_factors[part] for x in _known(part, parameters)}
        for parameter, factor in by_name.items():
            parameter.requires_grad_(parameter.requires_grad and factor > 0)
        of_copies = {parameters[name]: self.lr_factor for name in copied if name in parameters}
        return of_copies | by_name


@torch.no_grad()
def copy_weights(
    source: SourceModel,
    model: nn.Module,
    parts: Iterable[str],
    config: Mapping[str, Any],
    token_rows: bool = True,
) -> list[str]:
    """Return the names of the copied weights. Rows go by token, and other shapes must agree."""
    own, copied, new_tokens = model.state_dict(), [], set()
    for part in parts:
        names = [name for name in _known(part, own) if name in source.weights]
        require(bool(names), f"no weight of {part} is in {source.path}; is it of another class?")
        names = [name for name in names if token_rows or not _ROW_FOR_EACH_TOKEN.search(name)]
        for name in names:
            old, new = source.weights[name], own[name]
            if _ROW_FOR_EACH_TOKEN.search(name):
                theirs, ours = tokens_of(source.config, name), tokens_of(config, name)
                require(len(theirs) == len(old), f"{source.path}: {name} does not fit its tokens")
                rows = {token: row for row, token in enumerate(theirs)}
                _require_shape(name, source, old.shape[1:], new.shape[1:])
                known = [row for row, token in enumerate(ours) if token in rows]
                new[known] = old[[rows[ours[row]] for row in known]].to(new)
                new_tokens |= {token for token in ours if token not in rows}
            else:
                _require_shape(name, source, old.shape, new.shape)
                new.copy_(old)
        if unused := [name for name in under(part, source.weights) if name not in own]:
            warn(f"this model has no place for {examples(unused, 3)} of {source.path}")
        copied += names
    trained = (name for name, parameter in model.named_parameters() if parameter.requires_grad)
    new_layers = dict.fromkeys(name.rpartition(".")[0] for name in trained if name not in copied)
    fresh = [examples(new_layers, 3)] if new_layers else []
    if new_tokens:
        fresh.append(f"the rows of the tokens {examples(sorted(new_tokens), 8)}")
    note(f"copied {', '.join(parts)} from {source.path}; new: {'; '.join(fresh) or 'nothing'}")
    return copied


def under(part: str, names: Iterable[str]) -> list[str]:
    return [name for name in names if f"{name}.".startswith(f"{part}.")]


def _known(part: str, weights: Mapping[str, Tensor]) -> list[str]:
    if names := under(part, weights):
        return names
    layers = {".".join(name.split(".")[: part.count(".") + 1]) for name in weights}
    raise InputError(f"transfer_conf: {unknown_name('layer', part, layers)}")


def _require_shape(name: str, source: SourceModel, old: torch.Size, new: torch.Size) -> None:
    require(
        old == new,
        f"{name} is {list(old)} in {source.path}, and {list(new)} here. Use the same sizes, "
        "or leave that part out of transfer_conf's parts",
    )


def _compare_settings(part: str, source: SourceModel, config: Mapping[str, Any]) -> None:
    """Strides and attention heads change what weights mean, but not their shapes."""
    kind = part.partition(".")[0]
    if source.config.get(kind) == config.get(kind):
        theirs, ours = (each.get(f"{kind}_conf") or {} for each in (source.config, config))
        keys = (key for key in sorted({*theirs, *ours} - _WHERE_FROM) if "dropout" not in key)
        if different := {key: theirs.get(key) for key in keys if theirs.get(key) != ours.get(key)}:
            warn(f"{source.path} had other settings in {kind}_conf: {different}")
