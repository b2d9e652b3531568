"""Taking the layers that a recipe needs out of a pretrained speech model."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import save_file
from torch import Tensor

from espnet_ext.config import require
from espnet_ext.features.hub_models import (
    LowerLayers,
    has_adapters,
    load_adapters,
    read_encoder,
    read_pretrained,
    settings_of,
)
from espnet_ext.features.kinds.encoder import (
    FROZEN_FILE,
    NORM_EPS,
    TUNED_FILE,
    EncoderFeatures,
)
from espnet_ext.features.kinds.encoder_pair import SECOND_FILE, EncoderPairFeatures
from espnet_ext.files import file_digest
from espnet_ext.progress import note

# A layer's parts in torch's TransformerEncoderLayer, in Whisper, and in wav2vec 2.0.
_PARTS = (
    ("self_attn.out_proj", "self_attn.out_proj", "attention.out_proj"),
    ("norm1", "self_attn_layer_norm", "layer_norm"),
    ("linear1", "fc1", "feed_forward.intermediate_dense"),
    ("linear2", "fc2", "feed_forward.output_dense"),
    ("norm2", "final_layer_norm", "final_layer_norm"),
)


def extract_encoder(
    source: Path,
    layers: int | None,
    tuned: int,
    output: Path,
    second: tuple[Path, int | None] | None = None,
    language: str | None = None,
) -> None:
    """Write features.json and the first `layers`, of which the last `tuned` will train.

    `second` is another source with its number of layers, whose frames go beside these.
    `language` chooses the adapters of each source that has them, as MMS does.
    """
    require(not (second and tuned), "with a second encoder, no layer can be tuned")
    if language:
        sources = [source, second[0]] if second else [source]
        require(
            any(has_adapters(read_pretrained(transformers.AutoConfig, x)) for x in sources),
            f"{source} has no language adapters, so it cannot be set to '{language}'. "
            "Leave the language out, or use a model such as facebook/mms-1b-all",
        )
    output.mkdir(parents=True, exist_ok=True)
    features = _cut(source, layers, tuned, output / FROZEN_FILE, language)
    if second:
        other = _cut(*second, 0, output / SECOND_FILE, language)
        both: dict[str, Any] = {
            "pretrained": features.pretrained + other.pretrained,
            "size": features.size + other.size,
        }
        own = {key: getattr(other, key) for key in ("config", "frozen_layers", "normalize")}
        features = EncoderPairFeatures(**asdict(features) | both, second=own)
    features.write(output)


def _cut(
    source: Path, layers: int | None, tuned: int, file: Path, language: str | None
) -> EncoderFeatures:
    model, normalize = read_encoder(source, attn_implementation="eager")
    if model.config.model_type == "data2vec-audio" and _norm_first(model.config):
        model.config.do_stable_layer_norm = False  # published configs set it, but it has no effect
    settings, depth = settings_of(model), model.config.num_hidden_layers
    layers = depth if layers is None else layers
    require(layers <= depth, f"{source} has only {depth} layers, not {layers}")
    require(tuned <= layers, f"cannot tune {tuned} of {layers} layers")
    with torch.device("meta"):
        frozen = LowerLayers(settings, layers - tuned, normalize)
    if has_adapters(model.config):
        if language:
            load_adapters(model, source, language)
        else:
            note(f"{source} keeps its default adapters, as no language was given")
    is_whisper = settings["model_type"] == "whisper"
    weights = (model.encoder if is_whisper else model).state_dict(prefix="model.")
    kept = {name: weights[name].contiguous() for name in frozen.state_dict()}
    if "model.masked_spec_embed" in kept:  # unused, and random where the model has none
        kept["model.masked_spec_embed"].zero_()
    save_file(kept, file)
    upper = model.encoder.layers[layers - tuned : layers]
    layout = _save_tuned(upper, model.config, file.with_name(TUNED_FILE)) if tuned else None
    note(f"of {depth} layers, {layers - tuned} are frozen and {tuned} are tuned")
    digest, size = file_digest(file), model.config.hidden_size
    return EncoderFeatures(digest, settings, normalize, layers - tuned, size, layout)


def _norm_first(config: Any) -> bool:
    return config.model_type == "whisper" or getattr(config, "do_stable_layer_norm", False)


def _save_tuned(layers: Any, config: Any, file: Path) -> dict[str, Any]:
    """Under the names of `TunedLayers`, whose settings are returned."""
    require(config.model_type != "wavlm", "WavLM's layers can only be frozen")
    is_whisper = config.model_type == "whisper"
    activation = config.activation_function if is_whisper else config.hidden_act
    require(activation == "gelu", f"layers with {activation} can only be frozen")
    weights: dict[str, Tensor] = {}
    for index, layer in enumerate(layers):
        for ours, *theirs in _PARTS:
            part = layer.get_submodule(theirs[not is_whisper])
            weights |= part.state_dict(prefix=f"layers.{index}.{ours}.")
        attention = layer.self_attn if is_whisper else layer.attention
        maps = attention.q_proj, attention.k_proj, attention.v_proj
        biases = [
            torch.zeros(len(each.weight)) if each.bias is None else each.bias for each in maps
        ]
        weights[f"layers.{index}.self_attn.in_proj_weight"] = torch.cat([x.weight for x in maps])
        weights[f"layers.{index}.self_attn.in_proj_bias"] = torch.cat(biases)
        if adapter := getattr(layer, "adapter_layer", None):
            weights |= adapter.state_dict(prefix=f"layers.{index}.adapter.")
    save_file({name: each.detach() for name, each in weights.items()}, file)
    layout = {
        "count": len(layers),
        "size": config.hidden_size,
        "heads": config.num_attention_heads,
        "inner_size": len(weights["layers.0.linear1.bias"]),
        "norm_first": _norm_first(config),
    }
    # Defaults are left out, so that equal encoders keep equal descriptions.
    if (eps := layers[0].final_layer_norm.eps) != NORM_EPS:
        layout["norm_eps"] = eps
    if adapter:
        layout["adapter_size"] = config.adapter_attn_dim
    return layout
