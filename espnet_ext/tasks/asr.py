"""The ESPnet task for attention recognisers, on one corpus or on several."""

import argparse
import itertools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from espnet2.utils.nested_dict_action import NestedDictAction

from espnet_ext.attention.letter_ctc import LetterCtc
from espnet_ext.attention.model import AsrModel
from espnet_ext.attention.network import LAYOUT_KEYS, AsrNetwork, build_model
from espnet_ext.attention.parts import DECODERS, ENCODERS
from espnet_ext.attention.recognize import encode
from espnet_ext.config import build, require
from espnet_ext.data.tables import read_table, sample_keys
from espnet_ext.errors import examples
from espnet_ext.features.interface import Features
from espnet_ext.features.registry import read_features
from espnet_ext.progress import warn
from espnet_ext.tasks.augmentation import SPECAUG_CHOICES, build_specaug
from espnet_ext.tasks.fine_tuning import (
    add_fine_tuning_arguments,
    any_tokenizer,
    check_kept_change,
    kept_shares,
    layout_of,
    size_epochs,
    with_kept_change,
)
from espnet_ext.tasks.labelled import PARTS, LabelledTask, frames_of, tokenizing
from espnet_ext.tasks.registry import PER_TOKEN_WEIGHTS, add_transfer_arguments
from espnet_ext.tasks.tuning import add_tuning_arguments, start_tuned_layers
from espnet_ext.text.tokens import Tokenizer
from espnet_ext.training.source_model import SourceModel
from espnet_ext.training.tables import JoinedTables
from espnet_ext.training.transfer import Transfer

_PROBE_FRAMES = 480
_MAX_VALID = 50


class AsrTask(LabelledTask):
    class_choices_list = (SPECAUG_CHOICES,)
    architecture_keys = LAYOUT_KEYS[:-1]
    path_keys: tuple[str, ...] = ("data", "dump", "also", "tokens", "transfer_from", "pretrained")
    per_class_weights: re.Pattern[str] = PER_TOKEN_WEIGHTS
    aligned_text = "text"  # the input that CTC learns

    @classmethod
    def add_task_arguments(cls, parser: argparse.ArgumentParser) -> None:
        cls.add_corpus_arguments(parser)
        parser.add_argument("--also", nargs=2, action="append", default=[], help="DATA DUMP")
        parser.add_argument("--tokens", help="From stage 4")
        parser.add_argument("--encoder", choices=ENCODERS, default="blstm")
        parser.add_argument("--decoder", choices=DECODERS, default="attention_lstm")
        for name in ("encoder_conf", "decoder_conf", "model_conf"):
            parser.add_argument(f"--{name}", action=NestedDictAction, default={})
        add_fine_tuning_arguments(parser)
        add_transfer_arguments(parser)
        add_tuning_arguments(parser)
        SPECAUG_CHOICES.add_arguments(parser)

    @classmethod
    def required_data_names(cls, train: bool = True, inference: bool = False) -> tuple[str, ...]:
        return ("speech",)

    @classmethod
    def optional_data_names(cls, train: bool = True, inference: bool = False) -> tuple[str, ...]:
        return ("text",)

    @classmethod
    def build_preprocess_fn(cls, args: argparse.Namespace, train: bool) -> Callable[..., Any]:
        return tokenizing(Tokenizer.load(Path(args.tokens)))

    @classmethod
    def model_class(cls, args: argparse.Namespace, features: Features) -> Callable[..., Any]:
        return AsrModel

    @classmethod
    def build_model(cls, args: argparse.Namespace) -> Any:
        tokenizer, features = tokens_and_features(args)
        model = cls._new_model(args, tokenizer, features)
        start_tuned_layers(args, model.preencoder and model.preencoder.tuned)
        if args.transfer_from:
            described: dict[str, Any] = {
                "token_list": tokenizer.tokens,
                "frontend_conf": features.frontend_conf(),
            }
            described["letters"] = tokenizer.speller and tokenizer.speller.letters
            _transfer(args)(
                SourceModel.read(Path(args.transfer_from)), model, vars(args) | described
            )
        elif isinstance(model.ctc, LetterCtc):
            updates = (args.num_iters_per_epoch or 0) * args.max_epoch
            model.ctc.guide(updates, getattr(model.encoder, "added_frames", 0))
        return model

    @classmethod
    def check(cls, args: argparse.Namespace, features: Features) -> None:
        model = cls._new_model(args, any_tokenizer(args), features)
        model.lr_factors = _transfer(args).learning_rate_factors(model, [])
        cls.check_optimizer(args, model)

    @classmethod
    def prepare(cls, args: argparse.Namespace) -> None:
        network = _network(args)
        if args.passes:
            size_epochs(args, [data for data, _ in corpora_of(args)], network.features)
        cls.claim_output_dir(args, cls.training_files(args), network.features)
        for mode, part in PARTS.items():
            joined = JoinedTables()
            for index, (data, dump) in enumerate(corpora_of(args)):
                require(read_features(dump) == network.features, f"{dump} has other features")
                speech, shapes = cls.speech(dump, part)
                transcripts = read_table(data / part / "text")
                if network.tokenizer.speller and (data / part / "written").exists():
                    transcripts |= read_table(data / part / "written")
                if args.passes and mode == "valid":  # for the curves alone, and a large model
                    transcripts = {x: transcripts[x] for x in sample_keys(transcripts, _MAX_VALID)}
                texts = cls.texts(args, index, transcripts, mode)
                shapes = {key: shape for key, shape in shapes.items() if key in texts["text"]}
                if aligned := texts.get(cls.aligned_text):
                    shapes = _with_enough_frames(network, shapes, aligned, f"{data.name}/{part}")
                tables = {"speech": speech} | {name: ("text", rows) for name, rows in texts.items()}
                joined.add(f"{index}/" if index > 0 else "", tables, shapes)
            cls.set_data(args, mode, joined.tables, joined.shapes)

    @classmethod
    def texts(
        cls, args: argparse.Namespace, corpus: int, transcripts: dict[str, str], mode: str
    ) -> dict[str, dict[str, str]]:
        """The model's text inputs by name, for the corpus of this index."""
        return {"text": transcripts}

    @classmethod
    def training_files(cls, args: argparse.Namespace) -> list[Path]:
        files = [file for corpus in corpora_of(args) for file in cls.labelled_files(*corpus)]
        if args.pretrained:
            files += [data / PARTS["train"] / "written" for data, _ in corpora_of(args)]
        return files + [Path(x) for x in (args.tokens, args.transfer_from, args.pretrained) if x]

    @classmethod
    def save(cls, args: argparse.Namespace, weights: dict[str, Any], folder: Path) -> None:
        if args.kept_change:
            start = cls.build_model(args).state_dict()
            weights = with_kept_change(weights, start, kept_shares(args))
        network = _network(args)
        network.take_weights(weights)
        network.save(folder)

    @classmethod
    def _new_model(cls, args: argparse.Namespace, tokenizer: Tokenizer, features: Features) -> Any:
        check_kept_change(args)
        specaug = build_specaug(args, features)
        return build_model(
            layout_of(args), tokenizer, features, cls.model_class(args, features), specaug
        )


def corpora_of(args: argparse.Namespace) -> list[tuple[Path, Path]]:
    return [(Path(data), Path(dump)) for data, dump in [(args.data, args.dump), *args.also]]


def tokens_and_features(args: argparse.Namespace) -> tuple[Tokenizer, Features]:
    return Tokenizer.load(Path(args.tokens)), read_features(Path(args.dump))


def _network(args: argparse.Namespace) -> AsrNetwork:
    return AsrNetwork.build(layout_of(args), *tokens_and_features(args))


def _transfer(args: argparse.Namespace) -> Transfer:
    return build(Transfer, args.transfer_conf, "transfer_conf")


@torch.no_grad()
def _with_enough_frames(
    network: AsrNetwork, shapes: dict[str, str], texts: dict[str, str], part: str
) -> dict[str, str]:
    """CTC needs a frame for each token, and one more between equal ones. The search needs one."""
    probe = torch.zeros(1, _PROBE_FRAMES, network.features.size), torch.tensor([_PROBE_FRAMES])
    added = getattr(network.model.encoder, "added_frames", 0)
    subsampling = round(_PROBE_FRAMES / (int(encode(network.model.eval(), *probe)[1]) - added))
    crowded = set()
    for key, shape in shapes.items():
        tokenizer = network.tokenizer
        tokens = list(itertools.chain(*tokenizer.ctc_units(tokenizer.encode(texts[key]))))
        repeats = sum(a == b for a, b in itertools.pairwise(tokens)) if network.model.ctc else 0
        if len(tokens) + repeats > -(-frames_of(shape) // subsampling):
            crowded.add(key)
    summary = f"{len(crowded)} utterances of {part} have more tokens than encoder frames"
    require(len(crowded) < len(shapes), f"all {summary}; subsample less")
    if crowded:
        warn(f"{summary}, and are left out: {examples(sorted(crowded))}")
    return {key: shape for key, shape in shapes.items() if key not in crowded}
