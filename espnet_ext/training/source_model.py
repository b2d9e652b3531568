"""The weights of an earlier training, ours or stock ESPnet's, and what they were trained on."""

import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from espnet_ext.config import read_yaml, require
from espnet_ext.errors import InputError
from espnet_ext.files import read_json
from espnet_ext.text.tokens import LETTERS_FILE

_FRONTEND_DEFAULTS = {"fs": 16000, "n_fft": 512, "hop_length": 128, "n_mels": 80}  # ESPnet's
_OF_THE_SOURCE_TEXT = ("ctc.", "extra_asr_decoder.")  # in ESPnet's ST model


class SourceModel(NamedTuple):
    path: Path
    weights: Mapping[str, Tensor]
    config: Mapping[str, Any]  # with ESPnet's keys

    @classmethod
    def read(cls, path: Path) -> SourceModel:
        """An attention model's folder, or weights with ESPnet's config.yaml beside them."""
        if (path / "tokens.json").exists():
            layout = read_json(path / "network.json")
            config = layout | {"frontend_conf": layout["stock"]["frontend_conf"]}
            config["token_list"] = read_json(path / "tokens.json")
            if (path / LETTERS_FILE).exists():
                config["letters"] = read_json(path / LETTERS_FILE)
            return cls(path, _weights(path / "model.pth"), config)
        require(
            path.is_file() and path.with_name("config.yaml").exists(),
            f"{path} is neither an attention model's folder, nor weights such as "
            "valid.acc.ave.pth with ESPnet's config.yaml beside them",
        )
        return cls(path, _weights(path), read_yaml(path.with_name("config.yaml")))


def _weights(path: Path) -> dict[str, Tensor]:
    try:
        weights = torch.load(path, "cpu", weights_only=True)
    except EOFError, RuntimeError, pickle.UnpicklingError:
        weights = None
    if not isinstance(weights, dict) or not all(map(torch.is_tensor, weights.values())):
        raise InputError(f"{path} is damaged, or holds more than weights, as checkpoint.pth does")
    return weights


def tokens_of(config: Mapping[str, Any], weight: str) -> list[str]:
    if config.get("letters") and weight.startswith("ctc."):
        return config["letters"]
    is_of_source = config.get("src_token_list") and weight.startswith(_OF_THE_SOURCE_TEXT)
    return list(config.get("src_token_list" if is_of_source else "token_list") or [])


def features_of(config: Mapping[str, Any]) -> dict[str, Any]:
    """Comparable settings, or {} for features that were computed elsewhere."""
    if config.get("input_size"):
        return {}
    given = config.get("frontend_conf") or {}
    if config.get("frontend", "default") != "default" or "pretrained" in given:
        return {"frontend": config.get("frontend"), **given}
    given = _FRONTEND_DEFAULTS | given
    own = {key: given[key] for key in _FRONTEND_DEFAULTS}
    own["fs"] = int(float(str(own["fs"]).lower().replace("k", "e3")))
    return own | {"win_length": given.get("win_length") or own["n_fft"]}
