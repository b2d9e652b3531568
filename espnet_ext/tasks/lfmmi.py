"""The ESPnet task for LF-MMI: monolingual, multi-task and transfer training."""

import argparse
import itertools
import re
from pathlib import Path
from typing import Any

import torch
from espnet2.asr.specaug.abs_specaug import AbsSpecAug
from espnet2.tasks import abs_task
from espnet2.train.class_choices import ClassChoices
from espnet2.utils.nested_dict_action import NestedDictAction

from espnet_ext.config import build, require
from espnet_ext.features.spectral import SpectralFeatures
from espnet_ext.files import write_json
from espnet_ext.lfmmi.corpus import TrainingCorpus, merge_tables
from espnet_ext.lfmmi.engines import ENGINES
from espnet_ext.lfmmi.model import LfmmiModel
from espnet_ext.lfmmi.network import AcousticNetwork
from espnet_ext.lfmmi.objective import Objective
from espnet_ext.lfmmi.transfer import Transfer
from espnet_ext.nets.cnn_tdnnf import CnnTdnnfEncoder
from espnet_ext.nets.tdnnf import constrain_after_updates
from espnet_ext.tasks.base import RecipeTask
from espnet_ext.tasks.registry import ENCODERS, SPECAUGS
from espnet_ext.training.resume import claim_folder

_ARCHITECTURE = ("encoder_conf", "head_conf")
# A checkpoint may go on when these change. Corpora and the source model are compared by content.
_NOT_SETTINGS = re.compile(
    r"max_epoch|output_dir|resume|corpora|transfer_from|ngpu|num_workers|max_cache_.*|log_.*"
    r"|dist_.*|use_(tensorboard|matplotlib|wandb)|wandb_.*|encoder_conf|head_conf"
)
_encoders = ClassChoices("encoder", ENCODERS, CnnTdnnfEncoder, default="cnn_tdnnf")
_specaugs = ClassChoices("specaug", SPECAUGS, AbsSpecAug, default=None)


class LfmmiTask(RecipeTask):
    class_choices_list = (_encoders, _specaugs)

    @classmethod
    def add_task_arguments(cls, parser: argparse.ArgumentParser) -> None:
        group = parser.add_argument_group("LF-MMI")
        group.add_argument("--corpora", default=[], help="In YAML: a list of TrainingCorpus")
        group.add_argument("--engine", choices=ENGINES, default="native")
        group.add_argument("--transfer_from", help="A trained network or model folder")
        for name in ("model_conf", "head_conf", "transfer_conf"):
            group.add_argument(f"--{name}", action=NestedDictAction, default={})
        for choices in cls.class_choices_list:
            choices.add_arguments(group)

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        # The network skips padding, so batches can be drawn at random, whatever the lengths.
        batches = {"batch_type": "unsorted", "shuffle_within_batch": True}
        return super().defaults() | batches | {"unused_parameters": True}

    @classmethod
    def required_data_names(cls, train: bool = True, inference: bool = False) -> tuple[str, ...]:
        return "speech", "numerator", "corpus"

    @classmethod
    def optional_data_names(cls, train: bool = True, inference: bool = False) -> tuple[str, ...]:
        return ("ivector",)

    @classmethod
    def build_model(cls, args: argparse.Namespace) -> LfmmiModel:
        corpora = _corpora(args)
        features = SpectralFeatures(**corpora[0].features())
        sizes = {corpus.name: corpus.num_pdfs() for corpus in corpora}
        network, objective, specaug, transfer = _parts(
            args, features, corpora[0].ivector_size(), sizes
        )
        den_graphs = [corpus.den_graph() for corpus in corpora]
        model = LfmmiModel(network, den_graphs, [c.weight for c in corpora], objective, specaug)
        if args.transfer_from:
            copied = transfer(Path(args.transfer_from), network, corpora[0].features())
            model.lr_factors = dict.fromkeys(copied, transfer.lr_factor)
        return model

    @classmethod
    def build_optimizers(
        cls, args: argparse.Namespace, model: LfmmiModel
    ) -> list[torch.optim.Optimizer]:
        # An output row is a pdf. Orthogonalising would move the rarest as far as the commonest.
        outputs = {p for name, p in model.named_parameters() if "output." in name}
        groups: dict[tuple[float, bool], list[torch.nn.Parameter]] = {}
        for parameter in model.parameters():
            key = model.lr_factors.get(parameter, 1.0), parameter not in outputs
            groups.setdefault(key, []).append(parameter)
        optimizer = _optimizer(
            args, [{"params": each, "orthogonalize": key[1]} for key, each in groups.items()]
        )
        for group, (factor, _) in zip(optimizer.param_groups, groups, strict=True):
            group["lr"] *= factor
        constrain_after_updates(optimizer, model)
        return [optimizer]

    @classmethod
    def check(cls, args: argparse.Namespace, features: SpectralFeatures) -> None:
        """Build everything that the settings describe, without any data."""
        network, *_ = _parts(args, features, 0, {"any": 2})
        optimizer = _optimizer(args, [{"params": list(network.parameters())}])
        if args.scheduler:
            scheduler = abs_task.scheduler_classes[args.scheduler]
            build(scheduler, args.scheduler_conf, "scheduler_conf", optimizer=optimizer)

    @classmethod
    def train(cls, args: argparse.Namespace, network_dir: Path) -> None:
        """Train in `args.output_dir`, and save the averaged network in `network_dir`."""
        corpora, folder = _corpora(args), Path(args.output_dir)
        settings = {
            key: value for key, value in vars(args).items() if not _NOT_SETTINGS.fullmatch(key)
        }
        settings["corpora"] = {corpus.name: corpus.weight for corpus in corpora}
        data = list(itertools.chain(*(corpus.folders("train_sp").values() for corpus in corpora)))
        data += [Path(args.transfer_from)] if args.transfer_from else []
        architecture = {key: getattr(args, key) for key in _ARCHITECTURE}
        architecture["encoder_conf"] = dict(args.encoder_conf)
        settings["dropout"] = architecture["encoder_conf"].pop("dropout", None)
        claim_folder(folder, architecture, settings, data, args.max_epoch)
        for mode, part in (("train", "train_sp"), ("valid", "dev")):
            triples, shapes = merge_tables(corpora, part, folder / "tables" / mode)
            setattr(args, f"{mode}_data_path_and_name_and_type", triples)
            setattr(args, f"{mode}_shape_file", [shapes])
        cls.main(args)
        args.transfer_from = None
        model = cls.build_model(args)
        model.load_state_dict(torch.load(cls.averaged_checkpoint(args), "cpu", weights_only=True))
        model.network.save(network_dir)
        write_json(network_dir / "features.json", corpora[0].features())


def _corpora(args: argparse.Namespace) -> list[TrainingCorpus]:
    corpora = [build(TrainingCorpus, settings, "corpora") for settings in args.corpora]
    require(len({corpus.name for corpus in corpora}) == len(corpora) > 0, "name each corpus once")
    inputs = [(corpus.features(), corpus.ivector_size()) for corpus in corpora]
    require(all(each == inputs[0] for each in inputs), "all corpora need the same features")
    return corpora


def _parts(
    args: argparse.Namespace, features: SpectralFeatures, ivector_size: int, sizes: dict[str, int]
) -> tuple[AcousticNetwork, Objective, AbsSpecAug | None, Transfer]:
    layout = {"num_bins": features.num_bins}
    inputs = {"input_size": features.size + ivector_size, "ivector_size": ivector_size, **layout}
    specaug = args.specaug and build(
        _specaugs.get_class(args.specaug),
        args.specaug_conf,
        "specaug_conf",
        sample_rate=features.sample_rate,
        **layout,
    )
    return (
        AcousticNetwork(args.encoder_conf | inputs, args.head_conf, sizes),
        build(Objective, args.model_conf, "model_conf", engine=args.engine),
        specaug,
        build(Transfer, args.transfer_conf, "transfer_conf"),
    )


def _optimizer(args: argparse.Namespace, groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
    return build(abs_task.optim_classes[args.optim], args.optim_conf, "optim_conf", params=groups)
