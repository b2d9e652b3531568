"""What the tasks that train on one corpus's dumped features share."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from espnet_ext.attention.recognize import MIN_FRAMES
from espnet_ext.data.tables import read_table
from espnet_ext.tasks.base import RecipeTask
from espnet_ext.text.tokens import Tokenizer
from espnet_ext.training.tables import Table

PARTS = {"train": "train_sp", "valid": "dev"}


class LabelledTask(RecipeTask):
    """`--data` and `--dump` are the corpus's folders from stages 2 and 3."""

    @classmethod
    def add_corpus_arguments(cls, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--data", help="The prepared corpus")
        parser.add_argument("--dump", help="Its features")

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        return super().defaults() | {"batch_type": "length", "batch_bins": 8000}

    @classmethod
    def optional_data_names(cls, train: bool = True, inference: bool = False) -> tuple[str, ...]:
        return ()

    @classmethod
    def speech(cls, dump: str | Path, part: str) -> tuple[Table, dict[str, str]]:
        """A part's features, and the shapes of those that are long enough to train on."""
        folder = Path(dump, part)
        shapes = read_table(folder / "speech_shape")
        usable = {key: shape for key, shape in shapes.items() if frames_of(shape) >= MIN_FRAMES}
        return ("kaldi_ark", read_table(folder / "feats.scp")), usable

    @classmethod
    def labelled_files(cls, data: str | Path, dump: str | Path, table: str = "text") -> list[Path]:
        return [Path(dump, PARTS["train"]), Path(data, PARTS["train"], table)]


def frames_of(shape: str) -> int:
    return int(shape.partition(",")[0])


def tokenizing(tokenizer: Tokenizer) -> Callable[..., Any]:
    """ESPnet's `preprocess_fn`. It is pickled for the workers, so it cannot be a closure."""
    return partial(_tokenize, tokenizer)


def _tokenize(tokenizer: Tokenizer, _: str, inputs: dict[str, Any]) -> dict[str, np.ndarray]:
    if "text" not in inputs:
        return inputs
    return inputs | {"text": np.array(tokenizer.encode(inputs["text"]), np.int64)}
