"""ESPnet's MT task, on the parallel text of stage 6."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from espnet2.tasks.mt import MTTask

from espnet_ext.config import require
from espnet_ext.data.tables import read_table
from espnet_ext.files import write_json
from espnet_ext.st_transfer.bleu import translation_scores
from espnet_ext.st_transfer.mt import LAYOUT_KEYS, MtNetwork
from espnet_ext.tasks.base import RecipeTask
from espnet_ext.tasks.registry import PER_TOKEN_WEIGHTS
from espnet_ext.text.tokens import TokenConfig, Tokenizer

_SIDES = ("src_text", "text")
_UNUSED = ("specaug", "preencoder", "postencoder", "init", "input_size")


class MtTask(RecipeTask, MTTask):
    architecture_keys = LAYOUT_KEYS[:-1]
    path_keys = ("data",)
    per_class_weights = PER_TOKEN_WEIGHTS

    @classmethod
    def add_task_arguments(cls, parser: argparse.ArgumentParser) -> None:
        super().add_task_arguments(parser)
        parser.add_argument("--data", help="The parallel text")
        parser.add_argument(
            "--pieces",
            type=int,
            default=8000,
            help="The most sentencepiece pieces for each language",
        )

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        layout = dict.fromkeys(("encoder", "decoder"), "transformer")
        confs = {
            "encoder_conf": {"input_layer": None},
            "model_conf": {"report_bleu": False, "length_normalized_loss": True},
        }
        return super().defaults() | layout | confs | {"batch_type": "length", "batch_bins": 4000}

    @classmethod
    def build_model(cls, args: argparse.Namespace) -> Any:
        return _network(args).model

    @classmethod
    def build_collate_fn(cls, args: argparse.Namespace, train: bool) -> Callable[..., Any]:
        return MTTask.build_collate_fn(args, train)

    @classmethod
    def build_preprocess_fn(cls, args: argparse.Namespace, train: bool) -> Callable[..., Any]:
        return partial(_tokenize, _tokenizers(args))

    @classmethod
    def check(cls, args: argparse.Namespace, features: object = None) -> None:
        require(not any(getattr(args, key) for key in _UNUSED), f"MT does not support {_UNUSED}")
        tokenizer = TokenConfig().learn(["a"])
        cls.check_optimizer(args, MtNetwork.build(vars(args), tokenizer, tokenizer).model)

    @classmethod
    def prepare(cls, args: argparse.Namespace) -> None:
        cls.claim_output_dir(args, [Path(args.data, "train")])
        for side in _SIDES:
            sentences = list(read_table(Path(args.data, "train", side)).values())
            TokenConfig("bpe", args.pieces).learn(sentences).save(Path(args.output_dir, side))
        source, target = _tokenizers(args)
        args.src_token_list, args.token_list = source.tokens, target.tokens
        for mode, part in (("train", "train"), ("valid", "dev")):
            texts = {side: read_table(Path(args.data, part, side)) for side in _SIDES}
            shapes = {key: str(len(target.encode(text)) + 1) for key, text in texts["text"].items()}
            cls.set_data(args, mode, {side: ("text", rows) for side, rows in texts.items()}, shapes)

    @classmethod
    def save(cls, args: argparse.Namespace, weights: dict[str, Any], folder: Path) -> None:
        network = _network(args)
        network.model.eval().load_state_dict(weights)
        network.save(folder)
        sources, references = (read_table(Path(args.data, "dev", side)) for side in _SIDES)
        found = network(list(sources.values()), 5)
        best = {key: own[0].text for key, own in zip(sources, found, strict=True)}
        scores = translation_scores(references, best)
        write_json(folder / "scores.json", scores | {"references": "parallel text"})


def _tokenizers(args: argparse.Namespace) -> list[Tokenizer]:
    return [Tokenizer.load(Path(args.output_dir, side)) for side in _SIDES]


def _network(args: argparse.Namespace) -> MtNetwork:
    return MtNetwork.build(vars(args), *_tokenizers(args))


def _tokenize(tokenizers: list[Tokenizer], _: str, inputs: dict[str, str]) -> dict[str, np.ndarray]:
    pairs = zip(_SIDES, tokenizers, strict=True)
    return {side: np.array(tokenizer.encode(inputs[side]), np.int64) for side, tokenizer in pairs}
