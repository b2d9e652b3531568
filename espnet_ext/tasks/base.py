"""What our ESPnet tasks share: their defaults, and the steps from settings to a saved network."""

import argparse
import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from espnet2.tasks import abs_task
from espnet2.tasks.abs_task import AbsTask
from espnet2.train.collate_fn import common_collate_fn

from espnet_ext.config import build
from espnet_ext.data.tables import write_table
from espnet_ext.errors import InputError
from espnet_ext.features.interface import Features
from espnet_ext.nets.tdnnf import constrain_after_updates
from espnet_ext.tasks.arguments import parse_layered
from espnet_ext.tasks.optimizers import grouped_optimizer
from espnet_ext.tasks.registry import register_optimizers, register_schedulers
from espnet_ext.training.checkpoints import write_history
from espnet_ext.training.ranks import prepared_once
from espnet_ext.training.resume import claim_folder
from espnet_ext.training.streams import ZippedIterFactory
from espnet_ext.training.tables import Table
from espnet_ext.training.trainer import RecipeTrainer

# On import, so that the workers which ESPnet spawns know the names too.
register_optimizers()
register_schedulers()

collate = partial(common_collate_fn, int_pad_value=0)  # so that padding is a valid token

# A checkpoint may go on when these change.
_NOT_SETTINGS = re.compile(
    r"max_epoch|output_dir|resume|ngpu|num_workers|max_cache_.*|log_.*|dist_.*"
    r"|use_(tensorboard|matplotlib|wandb)|wandb_.*|(train|valid)_(data_path_.*|shape_file)"
    r"|tuned_.*|local_rank|multiprocessing_distributed|use_amp|sized_for_minutes"
)


class RecipeTask(AbsTask):
    num_optimizers = 1
    trainer = RecipeTrainer
    architecture_keys: tuple[str, ...] = ()
    path_keys: tuple[str, ...] = ()  # what they name is compared by content
    per_class_weights = re.compile(r"output\.")

    @classmethod
    def parse(cls, configs: Sequence[Path], command_line: Sequence[str] = ()) -> argparse.Namespace:
        parser = cls.get_parser()
        parser.add_argument("--sized_for_minutes", type=int, help="Set by --size-to-data")
        parser.set_defaults(**cls.defaults())
        return parse_layered(parser, configs, command_line)

    @classmethod
    def check_configs(
        cls, configs: Sequence[Path], options: Sequence[str], features: Features
    ) -> argparse.Namespace:
        args = cls.parse(configs, options)
        try:
            cls.check(args, features)
        except InputError as error:
            raise InputError(f"{configs[-1]}: {error}") from None
        return args

    @classmethod
    @abstractmethod
    def check(cls, args: argparse.Namespace, features: Features) -> None:
        """Build everything that the settings describe, without any data."""

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        """Where we differ from ESPnet's."""
        return {
            "best_model_criterion": [("train", "total_count", "max")],  # the last epochs
            "keep_nbest_models": 5,
            "multiprocessing_distributed": True,  # a process for each GPU
            "num_att_plot": 0,
            "num_workers": 0,
            "resume": True,
            "use_matplotlib": False,  # seconds for each epoch, and TensorBoard has the same curves
        }

    @classmethod
    def claim_output_dir(
        cls,
        args: argparse.Namespace,
        data: Iterable[Path],
        features: Features | None = None,
        **more: Any,
    ) -> None:
        """Keep the folder's checkpoint only if it is of these settings, `more` and `data`."""
        apart = (*cls.architecture_keys, *cls.path_keys)
        settings = {
            key: value
            for key, value in vars(args).items()
            if key not in apart and not _NOT_SETTINGS.fullmatch(key)
        }
        if getattr(args, "tuned_from", None):  # only then, so that earlier checkpoints go on
            settings["tuned_lr_factor"], data = args.tuned_lr_factor, [*data, Path(args.tuned_from)]
        if getattr(args, "pretrained", None):
            settings["tuned_lr_factor"] = args.tuned_lr_factor
        if features and (masks := args.specaug_conf.get("time_masks_per_second")):
            # In the unit of release 0.3.0, so that its checkpoints go on if the masks are the same.
            per_100_frames = round(masks * 100 / features.frames_per_second, 6)
            settings["specaug_conf"] = args.specaug_conf | {"time_masks_per_second": per_100_frames}
        architecture = {key: getattr(args, key) for key in cls.architecture_keys}
        for key, section in architecture.items():
            if isinstance(section, dict):  # dropout and Whisper's prompt change no weight's shape
                own = {k: v for k, v in section.items() if "dropout" in k or k == "language"}
                architecture[key] = {k: v for k, v in section.items() if k not in own}
                settings[f"dropout in {key}"] = own
        folder, minutes = Path(args.output_dir), getattr(args, "sized_for_minutes", None)
        claim_folder(folder, architecture, settings | more, data, args.max_epoch, minutes)

    @classmethod
    def set_data(
        cls,
        args: argparse.Namespace,
        mode: str,
        tables: Mapping[str, Table],
        shapes: Mapping[str, str],
    ) -> None:
        """Write what ESPnet's loader reads: the rows of each table that `shapes` has."""
        folder = Path(args.output_dir, "tables", mode)
        write_table(folder / "shape", shapes)
        for name, (_, rows) in tables.items():
            write_table(folder / name, {key: rows[key] for key in shapes})
        triples = [(str(folder / name), name, kind) for name, (kind, _) in tables.items()]
        setattr(args, f"{mode}_data_path_and_name_and_type", triples)
        setattr(args, f"{mode}_shape_file", [str(folder / "shape")])

    @classmethod
    def with_unlabelled(
        cls,
        labelled: Any,
        args: argparse.Namespace,
        distributed_option: Any,
        ratio: float,
        names: Mapping[str, str],
    ) -> ZippedIterFactory:
        """Join each batch by an unlabelled one of `ratio` times its size, with these `names`."""
        options = {
            "data_path_and_name_and_type": args.unlabelled_data_path_and_name_and_type,
            "shape_files": args.unlabelled_shape_file,
            "batch_size": max(round(args.batch_size * ratio), 1),
            "batch_bins": max(round(args.batch_bins * ratio), 1),
        }
        unlabelled = super().build_iter_factory(args, distributed_option, "train", options)
        return ZippedIterFactory(labelled, unlabelled, names)

    @classmethod
    def train(cls, args: argparse.Namespace, folder: Path) -> None:
        """Train in `args.output_dir`, and save the averaged network in `folder`."""
        with prepared_once(args, cls.prepare) as is_first:
            cls.main(args)
        if is_first:
            write_history(Path(args.output_dir))
            phase, key, _ = args.best_model_criterion[0]
            averaged = Path(args.output_dir, f"{phase}.{key}.ave.pth")
            cls.save(args, torch.load(averaged, "cpu", weights_only=True), folder)

    @classmethod
    @abstractmethod
    def prepare(cls, args: argparse.Namespace) -> None:
        """Claim the output folder, and set the data."""

    @classmethod
    @abstractmethod
    def save(cls, args: argparse.Namespace, weights: dict[str, Any], folder: Path) -> None:
        """Write what later stages need of the trained model."""

    @classmethod
    def build_optimizers(
        cls, args: argparse.Namespace, model: torch.nn.Module
    ) -> list[torch.optim.Optimizer]:
        optimizer = grouped_optimizer(args, model, cls.per_class_weights)
        constrain_after_updates(optimizer, model)
        return [optimizer]

    @classmethod
    def check_optimizer(cls, args: argparse.Namespace, model: torch.nn.Module) -> None:
        (optimizer,) = cls.build_optimizers(args, model)
        if args.scheduler:
            scheduler = abs_task.scheduler_classes[args.scheduler]
            build(scheduler, args.scheduler_conf, "scheduler_conf", optimizer=optimizer)

    @classmethod
    def build_preprocess_fn(
        cls, args: argparse.Namespace, train: bool
    ) -> Callable[..., Any] | None:
        return None

    @classmethod
    def build_collate_fn(cls, args: argparse.Namespace, train: bool) -> Callable[..., Any]:
        return collate
