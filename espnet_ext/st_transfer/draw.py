"""One of an utterance's translations in each epoch."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from espnet_ext.data.splits import stable_fraction
from espnet_ext.text.tokens import Tokenizer

SEPARATOR = "\t"  # which no label holds


@dataclass
class DrawLabel:
    """ESPnet's `preprocess_fn`. The draw does not depend on the worker, the rank or a resume.

    Without an `epoch`, as in validation, it takes the best translation.
    """

    tokenizer: Tokenizer
    seed: int
    epoch: int | None = None

    def __call__(self, key: str, inputs: dict[str, Any]) -> dict[str, np.ndarray]:
        labels = inputs["text"].split(SEPARATOR)
        draw = 0 if self.epoch is None else stable_fraction(f"{self.seed} {self.epoch} {key}")
        texts = {"text": labels[int(draw * len(labels))], "transcript": inputs.get("transcript")}
        return inputs | {
            name: np.array(self.tokenizer.encode(text), np.int64)
            for name, text in texts.items()
            if text is not None
        }
