"""When the words of a hypothesis were said."""

import itertools
import math

import numpy as np
import torch
from espnet2.asr.espnet_model import ESPnetASRModel
from torch import Tensor

from espnet_ext.attention.batches import padded
from espnet_ext.attention.recognize import encode
from espnet_ext.data.time_marks import Span
from espnet_ext.search.beam import Hypothesis
from espnet_ext.text.letters import SPACE_NUMBER
from espnet_ext.text.tokens import Tokenizer


@torch.no_grad()
def word_spans(
    model: ESPnetASRModel, tokenizer: Tokenizer, frames: Tensor, hypothesis: Hypothesis
) -> list[Span]:
    """In frames of the (T, D) features. A word's confidence is the mean of its tokens'."""
    if not hypothesis.tokens:
        return []
    places = _token_places(model, frames, tokenizer.ctc_units(hypothesis.tokens)) * len(frames)
    return [
        Span(
            word,
            places[first, 0],
            places[end - 1, 1],
            float(np.mean(hypothesis.confidences[first:end])),
        )
        for word, first, end in tokenizer.words(hypothesis.tokens)
    ]


def _token_places(
    model: ESPnetASRModel, frames: Tensor, units: list[tuple[int, ...]]
) -> np.ndarray:
    """(L, 2) starts and ends, as shares of the utterance. Without CTC, they are spread evenly."""
    if model.ctc and any(units):
        memory = encode(model, *padded([frames], next(model.parameters()).device))[0]
        log_probs = model.ctc.log_softmax(memory)[0].cpu().numpy()
        if (places := align_ctc(log_probs, list(itertools.chain(*units)))) is not None:
            heard = len(log_probs) - getattr(model.encoder, "added_frames", 0)
            return np.minimum(_joined(places, units) / heard, 1)
    return (np.arange(len(units))[:, None] + [0, 1]) / len(units)


def _joined(places: np.ndarray, units: list[tuple[int, ...]]) -> np.ndarray:
    """From each unit's place to each token's. A token without a sound takes no time."""
    joined, done, end = [], 0, places[0, 0]
    for own in units:
        first = done + (len(own) > 1 and own[0] == SPACE_NUMBER)
        done += len(own)
        start, end = (places[first, 0], places[done - 1, 1]) if own else (end, end)
        joined.append((start, end))
    return np.array(joined)


def align_ctc(log_probs: np.ndarray, tokens: list[int]) -> np.ndarray | None:
    """Each token's first frame and the one after its last, on the best path through (T, V)."""
    labels = np.zeros(2 * len(tokens) + 1, int)  # with a blank around each
    labels[1::2] = tokens
    can_skip = labels[2:] != labels[:-2]
    scores = np.where(np.arange(len(labels)) == 0, 0.0, -math.inf)
    steps = np.zeros((len(log_probs), len(labels)), np.int8)
    for time, row in enumerate(log_probs[:, labels]):
        ways = np.full((3, len(labels)), -math.inf)
        ways[0], ways[1, 1:], ways[2, 2:] = (
            scores,
            scores[:-1],
            np.where(can_skip, scores[:-2], -math.inf),
        )
        steps[time], scores = ways.argmax(0), ways.max(0) + row
    if scores[-2:].max() == -math.inf:
        return None
    path = [len(labels) - 2 + int(scores[-2:].argmax())]
    for back in steps[:0:-1]:
        path.append(path[-1] - int(back[path[-1]]))
    states = np.arange(1, len(labels), 2)
    return np.searchsorted(path[::-1], states[:, None] + [0, 1])
