"""The ESPnet task for speech translation: the ASR task, with translations as its text."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from espnet_ext.config import require
from espnet_ext.data.parts import original_id
from espnet_ext.features.interface import Features
from espnet_ext.st_transfer.draw import SEPARATOR, DrawLabel
from espnet_ext.st_transfer.model import StModel
from espnet_ext.st_transfer.nbest import read_nbest
from espnet_ext.tasks.asr import AsrTask
from espnet_ext.text.tokens import Tokenizer
from espnet_ext.training.epochs import EpochAwareIterFactory


class StTask(AsrTask):
    """With a `ctc_weight` above 0, the CTC branch goes on learning the source transcripts."""

    path_keys = (*AsrTask.path_keys, "labels")
    aligned_text = "transcript"

    @classmethod
    def add_task_arguments(cls, parser: argparse.ArgumentParser) -> None:
        super().add_task_arguments(parser)
        parser.add_argument("--labels", action="append", default=[], help="Once for each corpus")

    @classmethod
    def optional_data_names(cls, train: bool = True, inference: bool = False) -> tuple[str, ...]:
        return "text", "transcript"

    @classmethod
    def model_class(cls, args: argparse.Namespace, features: Features) -> Callable[..., Any]:
        return StModel

    @classmethod
    def build_preprocess_fn(cls, args: argparse.Namespace, train: bool) -> Callable[..., Any]:
        return DrawLabel(Tokenizer.load(Path(args.tokens)), args.seed)

    @classmethod
    def build_iter_factory(
        cls, args: argparse.Namespace, distributed_option: Any, mode: str, kwargs: Any = None
    ) -> Any:
        require(
            not args.max_cache_size,
            "max_cache_size would fix each utterance's label after the first epoch",
        )
        factory = super().build_iter_factory(args, distributed_option, mode, kwargs)
        return EpochAwareIterFactory(factory) if mode == "train" else factory

    @classmethod
    def training_files(cls, args: argparse.Namespace) -> list[Path]:
        return super().training_files(args) + [Path(each, "train.nbest") for each in args.labels]

    @classmethod
    def texts(
        cls, args: argparse.Namespace, corpus: int, transcripts: dict[str, str], mode: str
    ) -> dict[str, dict[str, str]]:
        nbest = read_nbest(
            [Path(args.labels[corpus], "train.nbest" if mode == "train" else "dev.nbest")]
        )
        found = ((key, nbest.get(key) or nbest.get(original_id(key))) for key in transcripts)
        texts = {"text": {key: SEPARATOR.join(x.text for x in own) for key, own in found if own}}
        return texts | {"transcript": transcripts} if uses_transcripts(args.model_conf) else texts


def uses_transcripts(model_conf: dict[str, Any]) -> bool:
    return model_conf.get("ctc_weight", 0.5) > 0  # ESPnet's default
