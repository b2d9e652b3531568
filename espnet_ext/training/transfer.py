"""Starting a model from the weights of another, in a way that cannot be silently wrong."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn

from espnet_ext.config import require
from espnet_ext.errors import InputError, examples, unknown_name
from espnet_ext.progress import note, warn
from espnet_ext.training.pretrained import Pretrained, features_of, tokens_of

_USUAL_PARTS = ("preencoder", "encoder", "decoder", "ctc")  # `normalize` is the target's own
_ROW_FOR_EACH_TOKEN = re.compile(r"(decoder\.(embed(\.0)?|output(_layer)?)|ctc_lo)\.(weight|bias)$")


@dataclass(frozen=True)
class Transfer:
    """`transfer_conf`.

    Attributes:
        parts: what is copied, such as `encoder` or `decoder.embed`. By default, those of the
            encoder, the decoder and the CTC layer that both models have.
        lr_factors: for any layers, their share of the learning rate. 0 freezes them.
        any_features: copy an encoder that was trained on other features.
    """

    parts: Sequence[str] = ()
    lr_factors: dict[str, float] = field(default_factory=dict)
    any_features: bool = False

    def __post_init__(self) -> None:
        require(not isinstance(self.parts, str), "parts is a list, such as [encoder]")
        require(min(self.lr_factors.values(), default=0) >= 0, "lr_factors cannot be negative")

    def __call__(self, source: Pretrained, model: nn.Module, config: Mapping[str, Any]) -> None:
        """`config` describes `model` with ESPnet's keys."""
        own = model.state_dict()
        parts = self.parts or [
            part for part in _USUAL_PARTS if under(part, own) and under(part, source.weights)
        ]
        require(bool(parts), f"{source.path} has no encoder, decoder or ctc to copy")
        theirs, ours = features_of(source.config), features_of(config)
        if theirs and ours and theirs != ours and any(p.startswith("encoder") for p in parts):
            require(
                self.any_features,
                f"{source.path} was trained on the features {theirs}, not {ours}. "
                "Use the same, or set any_features in transfer_conf",
            )
        for part in parts:
            _compare_settings(part, source, config)
        copy_weights(source, model, parts, config)
        self.slow_down(model)

    def slow_down(self, model: nn.Module) -> None:
        """The longest name that covers a parameter sets its rate."""
        parameters = dict(model.named_parameters())
        factors: dict[Tensor, float] = {}
        for part in sorted(self.lr_factors, key=len):
            factors |= {
                parameters[name]: self.lr_factors[part] for name in _known(part, parameters)
            }
        for parameter, factor in factors.items():
            parameter.requires_grad_(parameter.requires_grad and factor > 0)
        model.lr_factors = factors  # type: ignore[assignment]


@torch.no_grad()
def copy_weights(
    source: Pretrained, model: nn.Module, parts: Iterable[str], config: Mapping[str, Any]
) -> None:
    """Copy and report. Rows for tokens go by token, and every other shape must agree."""
    own, copied, new_tokens = model.state_dict(), [], set()
    for part in parts:
        names = [name for name in _known(part, own) if name in source.weights]
        require(bool(names), f"no weight of {part} is in {source.path}; is it of another class?")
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
    fresh = [examples(new_layers, 3)] * bool(new_layers)
    fresh += [f"the rows of the tokens {examples(sorted(new_tokens), 8)}"] * bool(new_tokens)
    note(f"copied {', '.join(parts)} from {source.path}; new: {'; '.join(fresh) or 'nothing'}")


def under(part: str, names: Iterable[str]) -> list[str]:
    return [name for name in names if f"{name}.".startswith(f"{part}.")]


def _known(part: str, weights: Mapping[str, Tensor]) -> list[str]:
    if names := under(part, weights):
        return names
    layers = {".".join(name.split(".")[: part.count(".") + 1]) for name in weights}
    raise InputError(f"transfer_conf: {unknown_name('layer', part, layers)}")


def _require_shape(name: str, source: Pretrained, old: torch.Size, new: torch.Size) -> None:
    require(
        old == new,
        f"{name} is {list(old)} in {source.path}, and {list(new)} here. Use the same sizes, "
        "or leave that part out of transfer_conf's parts",
    )


def _compare_settings(part: str, source: Pretrained, config: Mapping[str, Any]) -> None:
    """Strides and attention heads change what weights mean, but not their shapes."""
    kind = part.partition(".")[0]
    if source.config.get(kind) == config.get(kind):
        theirs, ours = (each.get(f"{kind}_conf") or {} for each in (source.config, config))
        keys = (key for key in sorted({*theirs, *ours}) if "dropout" not in key)
        if different := {key: theirs.get(key) for key in keys if theirs.get(key) != ours.get(key)}:
            warn(f"{source.path} had other settings in {kind}_conf: {different}")
