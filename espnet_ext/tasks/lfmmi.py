"""The ESPnet task for LF-MMI: monolingual, multi-task and transfer training."""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from espnet2.asr.specaug.abs_specaug import AbsSpecAug
from espnet2.train.class_choices import ClassChoices
from espnet2.utils.nested_dict_action import NestedDictAction
from espnet2.utils.types import str2bool

from espnet_ext.config import build, require
from espnet_ext.data.tables import read_table
from espnet_ext.features.interface import Features
from espnet_ext.files import files_under, write_json
from espnet_ext.lfmmi.corpus import TrainingCorpus, joined_tables
from espnet_ext.lfmmi.engines import ENGINES
from espnet_ext.lfmmi.fixmatch import TaughtModel, TeacherConfig
from espnet_ext.lfmmi.frame_rate import subsampling
from espnet_ext.lfmmi.model import LfmmiModel
from espnet_ext.lfmmi.network import AcousticNetwork
from espnet_ext.lfmmi.objective import Objective
from espnet_ext.lfmmi.transfer import HEAD_UNITS_FILE, TRANSFER_DEFAULTS, copy_layers
from espnet_ext.nets.cnn_tdnnf import CnnTdnnfEncoder
from espnet_ext.tasks.augmentation import SPECAUG_CHOICES, build_specaug
from espnet_ext.tasks.base import RecipeTask
from espnet_ext.tasks.registry import ENCODERS
from espnet_ext.tasks.tuning import add_tuning_arguments, start_tuned_layers
from espnet_ext.training.transfer import Transfer

_encoders = ClassChoices("encoder", ENCODERS, CnnTdnnfEncoder, default="cnn_tdnnf")
_UNLABELLED_NAMES = {"speech": "unlabelled", "ivector": "unlabelled_ivector"}


class LfmmiTask(RecipeTask):
    class_choices_list = (_encoders, SPECAUG_CHOICES)
    architecture_keys = ("encoder_conf", "head_conf")
    path_keys = ("corpora", "transfer_from", "epoch_of")

    @classmethod
    def add_task_arguments(cls, parser: argparse.ArgumentParser) -> None:
        group = parser.add_argument_group("LF-MMI")
        group.add_argument("--corpora", default=[], help="In YAML: a list of TrainingCorpus")
        group.add_argument("--engine", choices=ENGINES, default="native")
        group.add_argument("--transfer_from", help="A trained network or model folder")
        group.add_argument(
            "--epoch_of", help="An epoch has the updates that this dump's training speech fills"
        )
        group.add_argument(
            "--fixmatch", type=str2bool, default=False, help="Also learn from untranscribed speech"
        )
        group.add_argument(
            "--one_head", type=str2bool, default=False, help="All corpora share the first's head"
        )
        for name in ("model_conf", "head_conf", "transfer_conf", "fixmatch_conf"):
            group.add_argument(f"--{name}", action=NestedDictAction, default={})
        add_tuning_arguments(parser)
        for choices in cls.class_choices_list:
            choices.add_arguments(group)

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        # The network skips padding, so batches can be drawn at random, whatever the lengths.
        batches = {"batch_type": "unsorted", "shuffle_within_batch": True}
        return super().defaults() | batches | {"unused_parameters": True}

    @classmethod
    def required_data_names(cls, train: bool = True, inference: bool = False) -> tuple[str, ...]:
        return ("speech",)

    @classmethod
    def optional_data_names(cls, train: bool = True, inference: bool = False) -> tuple[str, ...]:
        return "numerator", "corpus", "ivector"

    @classmethod
    def build_model(cls, args: argparse.Namespace) -> LfmmiModel:
        corpora = _corpora(args)
        network, objective, specaug, transfer = _parts_for(args, corpora)
        den_graphs = [corpus.den_graph() for corpus in corpora]
        model_class = TaughtModel if args.fixmatch else LfmmiModel
        model = model_class(network, den_graphs, [c.weight for c in corpora], objective, specaug)
        start_tuned_layers(args, network.preencoder)
        if args.transfer_from:
            copied = copy_layers(transfer, Path(args.transfer_from), network, corpora)
            model.lr_factors = transfer.learning_rate_factors(network, copied)
        if isinstance(model, TaughtModel):
            model.start_teacher(_teacher_config(args))
        return model

    @classmethod
    def build_optimizers(cls, args: argparse.Namespace, model: Any) -> list[torch.optim.Optimizer]:
        (optimizer,) = super().build_optimizers(args, model)
        if isinstance(model, TaughtModel):
            optimizer.register_step_post_hook(lambda *_: model.update_teacher())
        return [optimizer]

    @classmethod
    def build_iter_factory(
        cls, args: argparse.Namespace, distributed_option: Any, mode: str, kwargs: Any = None
    ) -> Any:
        labelled = super().build_iter_factory(args, distributed_option, mode, kwargs)
        if mode != "train" or not args.fixmatch:
            return labelled
        ratio = _teacher_config(args).unlabelled_ratio
        return cls.with_unlabelled(labelled, args, distributed_option, ratio, _UNLABELLED_NAMES)

    @classmethod
    def check(cls, args: argparse.Namespace, features: Features) -> None:
        network, _, _, transfer = _parts(args, features, 0, {"any": 2})
        transfer.learning_rate_factors(network, [])
        _teacher_config(args)
        cls.check_optimizer(args, network)

    @classmethod
    def prepare(cls, args: argparse.Namespace) -> None:
        corpora = _corpora(args)
        data = [
            folder
            for corpus in corpora
            for part in corpus.parts("train_sp")
            for folder in corpus.folders(part).values()
        ]
        if args.transfer_from:  # less the one file that a network of release 0.3.0 may gain later
            files = files_under(Path(args.transfer_from))
            data += [file for file in files if file.name != HEAD_UNITS_FILE]
        if args.epoch_of and not args.num_iters_per_epoch:
            tables = (Path(args.epoch_of, part, "utt2spk") for part in ("train_sp", "unlabelled"))
            utterances = sum(len(read_table(table)) for table in tables)
            args.num_iters_per_epoch = max(utterances // args.batch_size, 1)
        if args.fixmatch:
            require(len(corpora) == 1, "untranscribed speech needs a single corpus")
            data.append(Path(corpora[0].dump, "unlabelled"))
        shares = {corpus.name: corpus.weight for corpus in corpora}
        dropout = args.encoder_conf.get("dropout")
        cls.claim_output_dir(args, data, corpora[0].features(), corpora=shares, dropout=dropout)
        for mode, part in (("train", "train_sp"), ("valid", "dev")):
            joined = joined_tables(corpora, part)
            cls.set_data(args, mode, joined.tables, joined.shapes)
        if args.fixmatch:
            cls.set_data(args, "unlabelled", *corpora[0].untranscribed())

    @classmethod
    def save(cls, args: argparse.Namespace, weights: dict[str, Any], folder: Path) -> None:
        corpora = _corpora(args)
        network = _parts_for(args, corpora)[0]
        network.load_state_dict({name: weights[f"network.{name}"] for name in network.state_dict()})
        network.save(folder)
        corpora[0].features().write(folder)
        write_json(folder / HEAD_UNITS_FILE, {each.name: asdict(each.units()) for each in corpora})


def _corpora(args: argparse.Namespace) -> list[TrainingCorpus]:
    corpora = [build(TrainingCorpus, settings, "corpora") for settings in args.corpora]
    require(len({corpus.name for corpus in corpora}) == len(corpora) > 0, "name each corpus once")
    inputs = [(corpus.features(), corpus.ivector_size()) for corpus in corpora]
    require(all(each == inputs[0] for each in inputs), "all corpora need the same features")
    return corpora


def _teacher_config(args: argparse.Namespace) -> TeacherConfig:
    return build(TeacherConfig, args.fixmatch_conf, "fixmatch_conf")


def _parts_for(
    args: argparse.Namespace, corpora: list[TrainingCorpus]
) -> tuple[AcousticNetwork, Objective, AbsSpecAug | None, Transfer]:
    sizes = {corpus.name: corpus.units().num_pdfs for corpus in corpora}
    if args.one_head:
        first = corpora[0]
        require(all(x.units() == first.units() for x in corpora), "one_head needs shared units")
        sizes = {first.name: sizes[first.name]}
    return _parts(args, corpora[0].features(), corpora[0].ivector_size(), sizes)


def _parts(
    args: argparse.Namespace, features: Features, ivector_size: int, sizes: dict[str, int]
) -> tuple[AcousticNetwork, Objective, AbsSpecAug | None, Transfer]:
    inputs = {
        "input_size": features.size + ivector_size,
        "ivector_size": ivector_size,
        "num_bins": features.num_bins,
    }
    specaug = build_specaug(args, features)
    objective = build(Objective, args.model_conf, "model_conf", engine=args.engine)
    require(bool(specaug) or not objective.consistency_weight, "consistency_weight needs a specaug")
    tuned = features.layers_to_tune()
    network = AcousticNetwork(args.encoder_conf | inputs, args.head_conf, sizes, tuned)
    require(
        network.encoder.subsampling == subsampling(features),
        "encoder_conf: cnn_channels must be [] with a pretrained encoder, and only then",
    )
    transfer = build(Transfer, TRANSFER_DEFAULTS | args.transfer_conf, "transfer_conf")
    return network, objective, specaug, transfer
