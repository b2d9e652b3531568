"""When the words of a hypothesis were said, and what tells the right ones from the wrong ones."""

import itertools
import math
from collections.abc import Container, Sequence

import numpy as np
import torch
from espnet2.asr.espnet_model import ESPnetASRModel
from torch import Tensor

from espnet_ext.attention.batches import padded
from espnet_ext.attention.network import AsrNetwork
from espnet_ext.attention.recognize import encode
from espnet_ext.data.time_marks import Span
from espnet_ext.scoring.confidence import CuedWord, log_odds
from espnet_ext.search.beam import Hypothesis
from espnet_ext.search.ctc_alignment import align_ctc
from espnet_ext.text.letters import SPACE_NUMBER


def cued_words(
    network: AsrNetwork, pieces: Sequence[tuple[Tensor, Hypothesis]], vocabulary: Container[str]
) -> list[CuedWord]:
    """For what `network.search` gives. Times are in frames, and `vocabulary` is the word LM's."""
    words, offset = [], 0
    for frames, hypothesis in pieces:
        for span, cues in _words_of_piece(network, frames, hypothesis):
            is_known = network.tokenizer.as_transcript(span.label) in vocabulary
            words.append(CuedWord(span.moved(offset), cues | {"is_known": float(is_known)}))
        offset += len(frames)
    return words


def _words_of_piece(network: AsrNetwork, frames: Tensor, hypothesis: Hypothesis) -> list[CuedWord]:
    """A word's own confidence is the mean of its tokens'."""
    if not hypothesis.tokens:
        return []
    tokenizer, confidences = network.tokenizer, hypothesis.confidences
    units = tokenizer.ctc_units(hypothesis.tokens)
    flat, starts = list(itertools.chain(*units)), [0, *itertools.accumulate(map(len, units))]
    places, misfits = _places_and_misfits(network.model, frames, flat)
    places, words, time = places * len(frames), [], 0.0
    for word, first, end in tokenizer.words(hypothesis.tokens):
        own = range(starts[first], starts[end])
        with_spaces = misfits[own.start : own.stop + 1]
        if own and tokenizer.speller and flat[own[0]] == SPACE_NUMBER:
            own = own[1:]
        # A lone punctuation mark has no units, and takes no time.
        start, time = (places[own[0], 0], places[own[-1], 1]) if own else (time, time)
        cues = {
            "all_tokens": log_odds(math.prod(confidences[first:end])),
            "next_token": log_odds(min(confidences[end : end + 1], default=0.9)),
            "ctc_misfit": math.log(with_spaces.sum() + 0.01),
        }
        words.append(
            CuedWord(Span(word, start, time, float(np.mean(confidences[first:end]))), cues)
        )
    return words


@torch.no_grad()
def ctc_log_probs(model: ESPnetASRModel, frames: Tensor) -> np.ndarray:
    """(T, D) -> (T', units)."""
    memory = encode(model, *padded([frames], next(model.parameters()).device))[0]
    return model.ctc.log_softmax(memory)[0].float().cpu().numpy()


def _places_and_misfits(
    model: ESPnetASRModel, frames: Tensor, units: list[int]
) -> tuple[np.ndarray, np.ndarray]:
    """(L, 2) starts and ends, as shares of the utterance. Without CTC, they are spread evenly.

    And (L,): the probability that CTC gives to other letters, from each start to the next.
    """
    if model.ctc and units:
        log_probs = ctc_log_probs(model, frames)
        if (places := align_ctc(log_probs, units)) is not None:
            heard = len(log_probs) - getattr(model.encoder, "added_frames", 0)
            return np.minimum(places / heard, 1), _misfits(np.exp(log_probs), units, places)
    return (np.arange(len(units))[:, None] + [0, 1]) / len(units), np.zeros(len(units))


def _misfits(probabilities: np.ndarray, units: list[int], places: np.ndarray) -> np.ndarray:
    misfits, ends = [], [*places[1:, 0], len(probabilities)]
    for index, (start, end) in enumerate(zip(places[:, 0], ends, strict=True)):
        own = probabilities[start:end]
        expected = list({0, *units[max(index - 1, 0) : index + 2]})  # the blank and the neighbours
        others = (1 - own[:, expected].sum(1)).clip(0).sum()
        misfits.append(others + max(1 - own[:, units[index]].sum(), 0))
    return np.array(misfits)
