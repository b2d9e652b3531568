"""What our ESPnet tasks share: layered, checked YAML and the recipe trainer."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from espnet2.tasks.abs_task import AbsTask

from espnet_ext.config import read_yaml, require
from espnet_ext.errors import InputError, unknown_name
from espnet_ext.tasks.registry import register_optimizers, register_schedulers
from espnet_ext.training.collate import collate
from espnet_ext.training.trainer import RecipeTrainer

# On import, so that the workers which ESPnet spawns know the names too.
register_optimizers()
register_schedulers()


def _checked(action: argparse.Action, value: Any, config: Path) -> Any:
    """ESPnet checks neither the choices nor the types of what YAML gives it."""
    key = action.dest
    if action.choices and value not in action.choices:
        raise InputError(f"{config}: {unknown_name(key, value, map(str, action.choices))}")
    if action.type in (int, float) and isinstance(action.default, int | float) and not action.nargs:
        kinds = (int, action.type)
        require(type(value) in kinds, f"{config}: {key}: {value!r} is no {action.type.__name__}")
    if isinstance(action.default, dict):
        require(isinstance(value, dict), f"{config}: {key} must hold `key: value` lines")
        return action.default | value
    return value


def _refuse(message: str) -> NoReturn:
    raise InputError(message)


class RecipeTask(AbsTask):
    num_optimizers = 1
    trainer = RecipeTrainer

    @classmethod
    def parse(cls, configs: Sequence[Path], command_line: Sequence[str] = ()) -> argparse.Namespace:
        """Later `configs` override earlier ones, key by key inside a `*_conf` section."""
        parser = cls.get_parser()
        actions = {action.dest: action for action in parser._actions}
        parser.set_defaults(**cls.defaults())
        for config in configs:
            for key, value in read_yaml(config).items():
                if key not in actions:
                    raise InputError(f"{config}: {unknown_name('key', key, actions)}")
                parser.set_defaults(**{key: _checked(actions[key], value, config)})
        parser.error = _refuse  # instead of hundreds of lines of usage
        args, unknown = parser.parse_known_args(command_line)
        if unknown:
            raise InputError(unknown_name("trainer option", unknown[0].lstrip("-"), actions))
        require(
            min(args.max_epoch, args.batch_size) > 0, "max_epoch and batch_size must be above 0"
        )
        # ESPnet 202511 corrupts every average after the first that it computes.
        require(
            len(args.best_model_criterion) == 1 and isinstance(args.keep_nbest_models, int),
            "averaging takes one best_model_criterion and one number as keep_nbest_models",
        )
        return args

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        """Where we differ from ESPnet's."""
        return {
            "best_model_criterion": [("train", "total_count", "max")],  # the last epochs
            "keep_nbest_models": 5,
            "num_att_plot": 0,
            "num_workers": 0,
            "resume": True,
            "use_matplotlib": False,  # seconds for each epoch, and TensorBoard has the same curves
        }

    @classmethod
    def averaged_checkpoint(cls, args: argparse.Namespace) -> Path:
        phase, key, _ = args.best_model_criterion[0]
        return Path(args.output_dir) / f"{phase}.{key}.ave.pth"

    @classmethod
    def build_preprocess_fn(
        cls, args: argparse.Namespace, train: bool
    ) -> Callable[..., Any] | None:
        return None

    @classmethod
    def build_collate_fn(cls, args: argparse.Namespace, train: bool) -> Callable[..., Any]:
        return collate
