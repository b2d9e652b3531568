"""The ESPnet task for attention models, on labelled speech alone or with unlabelled speech too."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from espnet2.train.reporter import aggregate
from espnet2.utils.nested_dict_action import NestedDictAction
from espnet2.utils.types import str2bool

from espnet_ext.config import build, require
from espnet_ext.data.tables import read_table
from espnet_ext.features.interface import Features
from espnet_ext.fixmatch.chain import SpeechChain
from espnet_ext.fixmatch.collapse import signs_of_collapse
from espnet_ext.fixmatch.config import FixMatchConfig
from espnet_ext.fixmatch.model import FixMatchModel
from espnet_ext.fixmatch.prefixes import DynamicPrefixes
from espnet_ext.progress import warn
from espnet_ext.search.word_fusion import WordFusion
from espnet_ext.tasks.asr import AsrTask, tokens_and_features
from espnet_ext.text.ngram import BackoffLm
from espnet_ext.training.ranks import is_first_rank
from espnet_ext.training.tables import Table
from espnet_ext.training.trainer import RecipeTrainer

_UNLABELLED_NAMES = {"speech": "unlabelled", "text": "prefix", "weak": "weak"}
_INPUTS = {
    "prefixes": "A Kaldi text with a static prefix for each unlabelled utterance",
    "reconstruction": "The folder with the static weak views",
    "tts": "The speech chain, for dynamic prefixes",
    "prefix_lm": "A word LM, for dynamic prefixes whose search has an lm_weight",
}


class FixMatchTrainer(RecipeTrainer):
    @classmethod
    def run(cls, **arguments: Any) -> None:
        factory = arguments["train_iter_factory"]
        if isinstance(getattr(factory, "transform", None), DynamicPrefixes):
            factory.transform.follow(arguments["model"])
        super().run(**arguments)

    @classmethod
    def train_one_epoch(cls, **arguments: Any) -> bool:
        result = super().train_one_epoch(**arguments)
        reporter = arguments["reporter"]
        means = {name: aggregate(values) for name, values in reporter.stats.items()}
        if is_first_rank() and (signs := signs_of_collapse(means)):
            warn(f"COLLAPSE in epoch {reporter.get_epoch()}: {'; '.join(signs)}")
        return result


class FixMatchTask(AsrTask):
    trainer = FixMatchTrainer
    path_keys = (*AsrTask.path_keys, *_INPUTS)

    @classmethod
    def add_task_arguments(cls, parser: argparse.ArgumentParser) -> None:
        super().add_task_arguments(parser)
        for name, about in _INPUTS.items():
            parser.add_argument(f"--{name}", help=about)
        parser.add_argument("--labelled_only", type=str2bool, help="Whatever the config says")
        parser.add_argument("--fixmatch_conf", action=NestedDictAction, default={})

    @classmethod
    def optional_data_names(cls, train: bool = True, inference: bool = False) -> tuple[str, ...]:
        return "text", "weak"

    @classmethod
    def model_class(cls, args: argparse.Namespace, features: Features) -> Callable[..., Any]:
        return partial(FixMatchModel, _config(args), features.frames_per_second)

    @classmethod
    def build_model(cls, args: argparse.Namespace) -> FixMatchModel:
        model = super().build_model(args)
        model.start_teacher()
        return model

    @classmethod
    def build_optimizers(cls, args: argparse.Namespace, model: Any) -> list[torch.optim.Optimizer]:
        (optimizer,) = super().build_optimizers(args, model)
        optimizer.register_step_post_hook(lambda *_: model.update_teacher(model.config.ema_decay))
        return [optimizer]

    @classmethod
    def build_iter_factory(
        cls, args: argparse.Namespace, distributed_option: Any, mode: str, kwargs: Any = None
    ) -> Any:
        labelled = super().build_iter_factory(args, distributed_option, mode, kwargs)
        config = _config(args)
        if mode != "train" or not _has_unlabelled(args):
            return labelled
        ratio = config.unlabelled_ratio
        streams = cls.with_unlabelled(labelled, args, distributed_option, ratio, _UNLABELLED_NAMES)
        if config.prefix == "dynamic":
            tokenizer, features = tokens_and_features(args)
            chain = None
            if config.weak_view == "chain":
                chain = SpeechChain.load(Path(args.tts), "cuda" if args.ngpu else "cpu")
                chain.require_features(features, args.dump)
            lm = None
            if config.beam_options().lm_weight:
                lm = WordFusion(BackoffLm(Path(args.prefix_lm)), tokenizer)
            streams.transform = DynamicPrefixes(tokenizer, chain, lm)
        return streams

    @classmethod
    def training_files(cls, args: argparse.Namespace) -> list[Path]:
        names = [x for x in _INPUTS if x != "prefix_lm" or _config(args).beam_options().lm_weight]
        files = [Path(path) for name in names if (path := getattr(args, name))]
        files += [Path(args.dump, "unlabelled")] if _has_unlabelled(args) else []
        return super().training_files(args) + files

    @classmethod
    def prepare(cls, args: argparse.Namespace) -> None:
        super().prepare(args)
        if _has_unlabelled(args):
            cls.set_data(args, "unlabelled", *cls._unlabelled_tables(args))

    @classmethod
    def _unlabelled_tables(
        cls, args: argparse.Namespace
    ) -> tuple[dict[str, Table], dict[str, str]]:
        config = _config(args)
        speech, shapes = cls.speech(args.dump, "unlabelled")
        tables = {"speech": speech}
        if config.weak_view == "chain":
            needed = "tts" if config.prefix == "dynamic" else "reconstruction"
            require(bool(getattr(args, needed)), f"this weak view needs --{needed}")
        if config.prefix == "static":
            texts = read_table(Path(args.prefixes))
            tables["text"] = "text", texts
            shapes = {key: shape for key, shape in shapes.items() if key in texts}
            if config.weak_view == "chain":
                tables["weak"] = "kaldi_ark", read_table(Path(args.reconstruction, "feats.scp"))
        require(bool(shapes), "no unlabelled utterance is long enough and has a prefix")
        return tables, shapes


def _config(args: argparse.Namespace) -> FixMatchConfig:
    return build(FixMatchConfig, args.fixmatch_conf, "fixmatch_conf")


def _has_unlabelled(args: argparse.Namespace) -> bool:
    return not args.labelled_only and (bool(args.prefixes) or _config(args).prefix == "dynamic")
