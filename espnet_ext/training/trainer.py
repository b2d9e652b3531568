"""ESPnet's trainer, with progress reports and checkpoints that a kill cannot tear."""

from pathlib import Path
from typing import Any
from unittest import mock

import torch
from espnet2.train.trainer import Trainer

from espnet_ext.files import replacing
from espnet_ext.progress import report_progress
from espnet_ext.training.schedule import WarmupDecay

_torch_save = torch.save


def save_whole(value: object, path: Path) -> None:
    with replacing(Path(path)) as partial:
        _torch_save(value, partial)


class RecipeTrainer(Trainer):
    @classmethod
    def run(cls, **arguments: Any) -> None:
        options = arguments["trainer_options"]
        updates = len(arguments["train_iter_factory"].build_iter(1)) // options.accum_grad
        for scheduler in arguments["schedulers"]:
            if isinstance(scheduler, WarmupDecay):
                scheduler.plan(max(updates, 1) * options.max_epoch)
        # ESPnet overwrites its only checkpoint in place, and offers no hook around that.
        with mock.patch.object(torch, "save", save_whole):
            super().run(**arguments)

    @staticmethod
    def resume(**arguments: Any) -> None:
        Trainer.resume(**arguments)
        # ESPnet writes this after the checkpoint, and averaging needs it.
        name = f"{arguments['reporter'].get_epoch()}epoch.pth"
        save_whole(arguments["model"].state_dict(), arguments["checkpoint"].with_name(name))

    @classmethod
    def train_one_epoch(cls, **arguments: Any) -> bool:
        report_progress(arguments["reporter"].get_epoch() - 1, arguments["options"].max_epoch)
        if super().train_one_epoch(**arguments):
            # ESPnet would stop with status 0, and leave a broken model that looks finished.
            raise FloatingPointError("no update of this epoch had a finite gradient")
        return False
