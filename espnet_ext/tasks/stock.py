"""Our classes and weight transfer in stock ESPnet's ASR and ST tasks."""

import argparse
import pkgutil
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch
from espnet2.tasks import abs_task, asr, st

from espnet_ext.attention.parts import OWN_DECODERS, OWN_ENCODERS
from espnet_ext.config import build
from espnet_ext.features.whisper_frontend import WhisperMelFrontend
from espnet_ext.fixmatch.augment import SpeechChainAugment
from espnet_ext.nets.tdnnf import constrain_after_updates
from espnet_ext.tasks.optimizers import grouped_optimizer
from espnet_ext.tasks.registry import (
    PER_TOKEN_WEIGHTS,
    SPECAUGS,
    add_transfer_arguments,
    register_optimizers,
)
from espnet_ext.training.source_model import SourceModel
from espnet_ext.training.transfer import Transfer


@cache
def register() -> None:
    """Make our names valid in ESPnet YAML. Call it before a task's parser is built."""
    register_optimizers()
    for module, task in ((asr, asr.ASRTask), (st, st.STTask)):
        for choices, own in (
            (module.encoder_choices, OWN_ENCODERS),
            (module.decoder_choices, OWN_DECODERS),
        ):
            choices.classes.update({key: pkgutil.resolve_name(place) for key, place in own.items()})
        module.specaug_choices.classes.update(SPECAUGS, speech_chain=SpeechChainAugment)
        module.frontend_choices.classes["hf_whisper"] = WhisperMelFrontend
        _extend(task)


def _extend(task: Any) -> None:
    add_arguments, build_optimizers = (
        task.add_task_arguments.__func__,
        task.build_optimizers.__func__,
    )

    def with_transfer(cls: Any, parser: argparse.ArgumentParser) -> None:
        add_arguments(cls, parser)
        add_transfer_arguments(parser)

    # Here and not in `build_model`, which inference calls too, when the source may be gone.
    def after_transfer(
        cls: Any, args: argparse.Namespace, model: Any
    ) -> list[torch.optim.Optimizer]:
        if getattr(args, "transfer_from", None):
            transfer = build(Transfer, args.transfer_conf, "transfer_conf")
            transfer(SourceModel.read(Path(args.transfer_from)), model, vars(args))
        if args.optim == "muon" or getattr(model, "lr_factors", None):
            optimizers = [grouped_optimizer(args, model, PER_TOKEN_WEIGHTS)]
        else:
            optimizers = build_optimizers(cls, args, model)
        constrain_after_updates(optimizers[0], model)
        return optimizers

    task.add_task_arguments = classmethod(with_transfer)
    task.build_optimizers = classmethod(after_transfer)
    task.main_worker = _Worker()


class _Worker:
    """A `main_worker` that registers first, as a spawned process starts without our names."""

    def __get__(self, _: object, task: Any) -> partial[None]:
        return partial(_work, task)


def _work(task: Any, args: argparse.Namespace) -> None:
    register()
    abs_task.AbsTask.main_worker.__func__(task, args)
