"""The ESPnet task for x-vectors. A speed-perturbed copy counts as another speaker."""

import argparse
import re
from pathlib import Path
from typing import Any

from espnet2.utils.nested_dict_action import NestedDictAction

from espnet_ext.config import build
from espnet_ext.data.tables import read_table, sample_keys
from espnet_ext.features.interface import Features
from espnet_ext.features.registry import read_features
from espnet_ext.fixmatch.xvector import XvectorModel, XvectorNetwork
from espnet_ext.tasks.labelled import PARTS, LabelledTask

_VALID_UTTERANCES = 64


class XvectorTask(LabelledTask):
    architecture_keys = ("xvector_conf",)
    path_keys = ("data", "dump")
    per_class_weights = re.compile("classifier")

    @classmethod
    def add_task_arguments(cls, parser: argparse.ArgumentParser) -> None:
        cls.add_corpus_arguments(parser)
        for name in ("xvector_conf", "model_conf"):
            parser.add_argument(f"--{name}", action=NestedDictAction, default={})

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        return super().defaults() | {"batch_type": "unsorted", "shuffle_within_batch": True}

    @classmethod
    def required_data_names(cls, train: bool = True, inference: bool = False) -> tuple[str, ...]:
        return "speech", "speaker"

    @classmethod
    def build_model(cls, args: argparse.Namespace) -> XvectorModel:
        features = read_features(Path(args.dump))
        return _model(args, features, max(_speakers(args).values()) + 1)

    @classmethod
    def check(cls, args: argparse.Namespace, features: Features) -> None:
        cls.check_optimizer(args, _model(args, features, 2))

    @classmethod
    def prepare(cls, args: argparse.Namespace) -> None:
        cls.claim_output_dir(args, cls.labelled_files(args.data, args.dump, "utt2spk"))
        speech, shapes = cls.speech(args.dump, PARTS["train"])
        tables = {"speech": speech, "speaker": ("text_int", _speakers(args))}
        cls.set_data(args, "train", tables, shapes)
        # The dev speakers are not among the classes, so a sample of the training set stands in.
        sample = {key: shapes[key] for key in sample_keys(shapes, _VALID_UTTERANCES)}
        cls.set_data(args, "valid", tables, sample)

    @classmethod
    def save(cls, args: argparse.Namespace, weights: dict[str, Any], folder: Path) -> None:
        model = cls.build_model(args)
        model.load_state_dict(weights)
        model.network.save(folder)


def _speakers(args: argparse.Namespace) -> dict[str, int]:
    names = read_table(Path(args.data, PARTS["train"], "utt2spk"))
    numbers = {name: number for number, name in enumerate(sorted(set(names.values())))}
    return {key: numbers[name] for key, name in names.items()}


def _model(args: argparse.Namespace, features: Features, speakers: int) -> XvectorModel:
    network = build(XvectorNetwork, args.xvector_conf, "xvector_conf", input_size=features.size)
    return build(XvectorModel, args.model_conf, "model_conf", network=network, speakers=speakers)
