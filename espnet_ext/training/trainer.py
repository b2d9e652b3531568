"""ESPnet's trainer, with progress reports, a planned schedule and safe checkpoints."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from espnet2.train.trainer import Trainer
from torch import distributed

from espnet_ext.progress import with_progress
from espnet_ext.training.checkpoints import (
    explaining_failed_saves,
    is_whole,
    make_way_for_checkpoint,
)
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
        with explaining_failed_saves(Path(options.output_dir)):
            super().run(**arguments)

    @staticmethod
    def resume(**arguments: Any) -> None:
        Trainer.resume(**arguments)
        # ESPnet writes this file after the checkpoint, so a kill can lose it. Averaging needs it.
        weights = arguments["checkpoint"].with_name(f"{arguments['reporter'].get_epoch()}epoch.pth")
        if is_first_rank() and not is_whole(weights):
            torch.save(arguments["model"].state_dict(), weights)

    @classmethod
    def train_one_epoch(cls, **arguments: Any) -> bool:
        if is_first_rank():
            epoch, epochs = arguments["reporter"].get_epoch(), arguments["options"].max_epoch
            arguments["iterator"] = _ReportedEpoch(arguments["iterator"], epoch, epochs)
        if super().train_one_epoch(**arguments):
            # ESPnet would stop with status 0, and leave a broken model that looks finished.
            raise FloatingPointError("no update of this epoch had a finite gradient")
        return False

    @classmethod
    def validate_one_epoch(cls, **arguments: Any) -> None:
        super().validate_one_epoch(**arguments)
        if is_first_rank():  # this is the last hook before ESPnet saves
            make_way_for_checkpoint(Path(arguments["options"].output_dir))


@dataclass
class _ReportedEpoch:
    """An epoch's batches, which report the progress of the whole training as they are taken."""

    batches: Any
    epoch: int
    epochs: int

    def __len__(self) -> int:
        return len(self.batches)

    def __iter__(self) -> Iterator[Any]:
        return with_progress(self.batches, self.epochs * len(self), (self.epoch - 1) * len(self))
