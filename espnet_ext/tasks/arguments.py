"""A task's arguments from layers of YAML and the command line, checked as ESPnet does not."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from espnet_ext.config import laid_over, read_yaml, require
from espnet_ext.errors import InputError, unknown_name


def parse_layered(
    parser: Any, configs: Sequence[Path], command_line: Sequence[str]
) -> argparse.Namespace:
    """Later `configs` override earlier ones, key by key inside a `*_conf` section."""
    actions = {action.dest: action for action in parser._actions}
    settings = {key: each.default for key, each in actions.items() if key.endswith("_conf")}
    for config in configs:
        overlay = read_yaml(config)
        for key, value in overlay.items():
            if key not in actions:
                raise InputError(f"{config}: {unknown_name('key', key, actions)}")
            _check(actions[key], value, config)
        settings = laid_over(settings, overlay)
    parser.set_defaults(**settings)
    parser.error = _refuse  # instead of hundreds of lines of usage
    args, unknown = parser.parse_known_args(command_line)
    if unknown:
        raise InputError(unknown_name("trainer option", unknown[0].lstrip("-"), actions))
    require(min(args.max_epoch, args.batch_size) > 0, "max_epoch and batch_size must be above 0")
    if isinstance(args.keep_nbest_models, list) and len(args.keep_nbest_models) == 1:
        (args.keep_nbest_models,) = args.keep_nbest_models  # as the command line gives it
    # The saved network is the one average that these two name.
    require(
        len(args.best_model_criterion) == 1 and isinstance(args.keep_nbest_models, int),
        "model averaging needs a single best_model_criterion and a single keep_nbest_models",
    )
    # It copies embeddings between vocabularies, and nothing at all on a mistyped name.
    require(not args.init_param, "init_param is not checked by ESPnet; use transfer_from")
    return args


def _check(action: argparse.Action, value: Any, config: Path) -> None:
    """ESPnet checks neither the choices nor the types of what YAML gives it."""
    key = action.dest
    if action.choices and value not in action.choices:
        raise InputError(f"{config}: {unknown_name(key, value, map(str, action.choices))}")
    if action.type in (int, float) and isinstance(action.default, int | float) and not action.nargs:
        kinds = (int, action.type)
        require(
            type(value) in kinds,
            f"{config}: {key}: {value!r} is not of type {action.type.__name__}",
        )
    if isinstance(action.default, dict):
        require(isinstance(value, dict), f"{config}: {key} must hold `key: value` lines")


def _refuse(message: str) -> NoReturn:
    raise InputError(message)
