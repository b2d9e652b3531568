"""The config with which stock ESPnet's Speech2Text loads a model folder."""

from pathlib import Path

import yaml

from espnet_ext.files import read_json, write_lines
from espnet_ext.text.tokens import PIECES_FILE, TOKENS_FILE

LAYOUT_FILE, WEIGHTS_FILE = "network.json", "model.pth"


def write_stock_config(directory: Path) -> None:
    pieces = (directory / PIECES_FILE).absolute()
    config = {
        "frontend": "default",
        "normalize": "utterance_mvn",
        "model": "espnet",
        **read_json(directory / LAYOUT_FILE)["stock"],
        "token_type": "bpe" if pieces.exists() else "char",
        "bpemodel": str(pieces) if pieces.exists() else None,
        "token_list": read_json(directory / TOKENS_FILE),
        **dict.fromkeys(("input_size", "specaug", "init")),
        "normalize_conf": {},
        "ctc_conf": {},
    }
    write_lines(directory / "config.yaml", [yaml.safe_dump(config, allow_unicode=True).rstrip()])
