"""The ESPnet task for attention models, on labelled speech alone or with unlabelled speech too."""

import argparse
import itertools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from espnet2.asr.specaug.abs_specaug import AbsSpecAug
from espnet2.train.class_choices import ClassChoices
from espnet2.train.reporter import aggregate
from espnet2.utils.nested_dict_action import NestedDictAction

from espnet_ext.attention.network import LAYOUT_KEYS, AsrNetwork, build_model
from espnet_ext.attention.parts import DECODERS, ENCODERS
from espnet_ext.attention.recognize import encode
from espnet_ext.config import build, require
from espnet_ext.data.tables import read_table
from espnet_ext.errors import examples
from espnet_ext.features.log_mel import LogMelFeatures
from espnet_ext.fixmatch.chain import SpeechChain
from espnet_ext.fixmatch.collapse import signs_of_collapse
from espnet_ext.fixmatch.config import FixMatchConfig
from espnet_ext.fixmatch.model import FixMatchModel
from espnet_ext.fixmatch.prefixes import DynamicPrefixes
from espnet_ext.progress import warn
from espnet_ext.tasks.base import Table
from espnet_ext.tasks.labelled import PARTS, LabelledTask, frames_of, tokenizing
from espnet_ext.tasks.registry import SPECAUGS
from espnet_ext.text.tokens import Tokenizer
from espnet_ext.training.streams import ZippedIterFactory
from espnet_ext.training.trainer import RecipeTrainer

_specaugs = ClassChoices("specaug", SPECAUGS, AbsSpecAug, default=None)
_UNLABELLED_NAMES = {"speech": "unlabelled", "text": "prefix", "weak": "weak"}
_FOLDERS = {
    "tokens": "From stage 4",
    "init_from": "A trained network of the same layout, to go on from",
    "prefixes": "A Kaldi text with a static prefix for each unlabelled utterance",
    "reconstruction": "The folder with the static weak views",
    "tts": "The speech chain, for dynamic prefixes",
}
_PROBE_FRAMES = 480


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
        if signs := signs_of_collapse(means):
            warn(f"COLLAPSE in epoch {reporter.get_epoch()}: {'; '.join(signs)}")
        return result


class FixMatchTask(LabelledTask):
    trainer = FixMatchTrainer
    class_choices_list = (_specaugs,)
    architecture_keys = LAYOUT_KEYS[:-1]
    path_keys = ("data", "dump", *_FOLDERS)
    per_class_weights = re.compile(r"decoder\.(embed|output)|ctc_lo|gvec")

    @classmethod
    def add_task_arguments(cls, parser: argparse.ArgumentParser) -> None:
        cls.add_corpus_arguments(parser)
        for name, about in _FOLDERS.items():
            parser.add_argument(f"--{name}", help=about)
        parser.add_argument("--encoder", choices=ENCODERS, default="blstm")
        parser.add_argument("--decoder", choices=DECODERS, default="attention_lstm")
        for name in ("encoder_conf", "decoder_conf", "model_conf", "fixmatch_conf"):
            parser.add_argument(f"--{name}", action=NestedDictAction, default={})
        _specaugs.add_arguments(parser)

    @classmethod
    def required_data_names(cls, train: bool = True, inference: bool = False) -> tuple[str, ...]:
        return ("speech",)

    @classmethod
    def optional_data_names(cls, train: bool = True, inference: bool = False) -> tuple[str, ...]:
        return "text", "weak"

    @classmethod
    def build_preprocess_fn(cls, args: argparse.Namespace, train: bool) -> Callable[..., Any]:
        return tokenizing(Tokenizer.load(Path(args.tokens)))

    @classmethod
    def build_model(cls, args: argparse.Namespace) -> FixMatchModel:
        tokenizer, features = _tokens_and_features(args)
        model = _new_model(args, tokenizer, features)
        if args.init_from:
            base = AsrNetwork.load(Path(args.init_from))
            require(
                _outline(base) == _outline(_network(args)),
                f"{args.init_from} has other tokens, features or layers than this config",
            )
            model.load_state_dict(base.model.state_dict(), strict=False)  # all but the teacher
            model.update_teacher(0.0)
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
        options = {
            "data_path_and_name_and_type": args.unlabelled_data_path_and_name_and_type,
            "shape_files": args.unlabelled_shape_file,
            "batch_size": max(round(args.batch_size * config.unlabelled_ratio), 1),
            "batch_bins": max(round(args.batch_bins * config.unlabelled_ratio), 1),
        }
        unlabelled = super().build_iter_factory(args, distributed_option, mode, options)
        streams = ZippedIterFactory(labelled, unlabelled, _UNLABELLED_NAMES)
        if config.prefix == "dynamic":
            tokenizer, features = _tokens_and_features(args)
            chain = None
            if config.weak_view == "chain":
                chain = SpeechChain.load(Path(args.tts), "cuda" if args.ngpu else "cpu")
                chain.require_features(features, args.dump)
            streams.transform = DynamicPrefixes(tokenizer, chain)
        return streams

    @classmethod
    def check(cls, args: argparse.Namespace, features: LogMelFeatures) -> None:
        """Build everything that the settings describe, without any data."""
        tokenizer = Tokenizer(["<blank>", "<unk>", "<space>", "<sos/eos>"])
        cls.check_optimizer(args, _new_model(args, tokenizer, features))

    @classmethod
    def train(cls, args: argparse.Namespace, network_dir: Path) -> None:
        """Train in `args.output_dir`, and save the averaged network in `network_dir`."""
        data = cls.labelled_files(args) + [
            Path(p) for name in _FOLDERS if (p := getattr(args, name))
        ]
        data += [Path(args.dump, "unlabelled")] if _has_unlabelled(args) else []
        cls.claim_output_dir(args, data)
        network = _network(args)
        for mode, part in PARTS.items():
            speech, shapes = cls.speech(args, part)
            texts = read_table(Path(args.data, part, "text"))
            shapes = _with_enough_frames(network, shapes, texts, part)
            cls.set_data(args, mode, {"speech": speech, "text": ("text", texts)}, shapes)
        if _has_unlabelled(args):
            cls.set_data(args, "unlabelled", *cls._unlabelled_tables(args))
        network.take_weights(cls.fit(args))
        network.save(network_dir)

    @classmethod
    def _unlabelled_tables(
        cls, args: argparse.Namespace
    ) -> tuple[dict[str, Table], dict[str, str]]:
        config = _config(args)
        speech, shapes = cls.speech(args, "unlabelled")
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
    return bool(args.prefixes) or _config(args).prefix == "dynamic"


def _tokens_and_features(args: argparse.Namespace) -> tuple[Tokenizer, LogMelFeatures]:
    return Tokenizer.load(Path(args.tokens)), LogMelFeatures.load(Path(args.dump))


def _network(args: argparse.Namespace) -> AsrNetwork:
    return AsrNetwork.build(vars(args), *_tokens_and_features(args))


def _outline(network: AsrNetwork) -> tuple[object, ...]:
    shapes = {name: value.shape for name, value in network.model.state_dict().items()}
    return network.tokenizer.tokens, network.features, shapes


def _new_model(
    args: argparse.Namespace, tokenizer: Tokenizer, features: LogMelFeatures
) -> FixMatchModel:
    # It copies embeddings between vocabularies, and nothing at all on a mistyped name.
    require(not args.init_param, "init_param is not checked by ESPnet; use init_from")
    specaug = args.specaug and build(
        _specaugs.get_class(args.specaug),
        args.specaug_conf,
        "specaug_conf",
        sample_rate=features.sample_rate,
    )

    def model_class(**parts: Any) -> FixMatchModel:
        return FixMatchModel(_config(args), **parts)

    return build_model(vars(args), tokenizer, features, model_class, specaug)


@torch.no_grad()
def _with_enough_frames(
    network: AsrNetwork, shapes: dict[str, str], texts: dict[str, str], part: str
) -> dict[str, str]:
    """CTC needs a frame for each token, and one more between equal ones. The search needs one."""
    probe = torch.zeros(1, _PROBE_FRAMES, network.features.num_bins), torch.tensor([_PROBE_FRAMES])
    subsampling = round(_PROBE_FRAMES / int(encode(network.model.eval(), *probe)[1]))
    crowded = set()
    for key, shape in shapes.items():
        tokens = network.tokenizer.encode(texts[key])
        repeats = sum(a == b for a, b in itertools.pairwise(tokens)) if network.model.ctc else 0
        if len(tokens) + repeats > -(-frames_of(shape) // subsampling):
            crowded.add(key)
    summary = f"{len(crowded)} utterances of {part} have more tokens than encoder frames"
    require(len(crowded) < len(shapes), f"all {summary}; subsample less")
    if crowded:
        warn(f"{summary}, and are left out: {examples(sorted(crowded))}")
    return {key: shape for key, shape in shapes.items() if key not in crowded}
