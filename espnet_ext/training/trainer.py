"""ESPnet's trainer, with progress reports, a planned schedule and safe checkpoints."""

from typing import Any
from unittest import mock

import torch
from espnet2.train.trainer import Trainer
from torch import distributed

from espnet_ext.progress import report_progress
from espnet_ext.training.checkpoints import save_whole
from espnet_ext.training.ranks import is_first_rank
from espnet_ext.training.schedule import WarmupDecay


class RecipeTrainer(Trainer):
    @classmethod
    def run(cls, **arguments: Any) -> None:
        options = arguments["trainer_options"]
        batches = [len(arguments["train_iter_factory"].build_iter(1))]
        if distributed.is_initialized():  # with another rate, a rank's weights would drift away
            own, batches = batches[0], batches * distributed.get_world_size()
            distributed.all_gather_object(batches, own)
        for scheduler in arguments["schedulers"]:
            if isinstance(scheduler, WarmupDecay):
                scheduler.plan(max(min(batches) // options.accum_grad, 1) * options.max_epoch)
        # ESPnet overwrites its only checkpoint in place, and offers no hook around that.
        with mock.patch.object(torch, "save", save_whole):
            super().run(**arguments)

    @staticmethod
    def resume(**arguments: Any) -> None:
        Trainer.resume(**arguments)
        if is_first_rank():  # ESPnet writes this after the checkpoint, and averaging needs it
            name = f"{arguments['reporter'].get_epoch()}epoch.pth"
            save_whole(arguments["model"].state_dict(), arguments["checkpoint"].with_name(name))

    @classmethod
    def train_one_epoch(cls, **arguments: Any) -> bool:
        if is_first_rank():
            report_progress(arguments["reporter"].get_epoch() - 1, arguments["options"].max_epoch)
        if super().train_one_epoch(**arguments):
            # ESPnet would stop with status 0, and leave a broken model that looks finished.
            raise FloatingPointError("no update of this epoch had a finite gradient")
        return False
