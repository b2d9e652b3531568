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
    units = tokenizer.ctc_units(hypothesis.tokens)
    flat, starts = list(itertools.chain(*units)), [0, *itertools.accumulate(map(len, units))]
    places, spans, time = _places(model, frames, flat) * len(frames), [], 0.0
    for word, first, end in tokenizer.words(hypothesis.tokens):
        own = range(starts[first], starts[end])
        if own and tokenizer.speller and flat[own[0]] == SPACE_NUMBER:
            own = own[1:]
        # A lone punctuation mark has no units, and takes no time.
        start, time = (places[own[0], 0], places[own[-1], 1]) if own else (time, time)
        spans.append(Span(word, start, time, float(np.mean(hypothesis.confidences[first:end]))))
    return spans


def _places(model: ESPnetASRModel, frames: Tensor, units: list[int]) -> np.ndarray:
    """(L, 2) starts and ends, as shares of the utterance. Without CTC, they are spread evenly."""
    if model.ctc and units:
        memory = encode(model, *padded([frames], next(model.parameters()).device))[0]
        log_probs = model.ctc.log_softmax(memory)[0].cpu().numpy()
        if (places := align_ctc(log_probs, units)) is not None:
            heard = len(log_probs) - getattr(model.encoder, "added_frames", 0)
            return np.minimum(places / heard, 1)
    return (np.arange(len(units))[:, None] + [0, 1]) / len(units)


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
