"""From features to hypotheses, with the same result for an utterance in any batch."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from espnet2.asr.espnet_model import ESPnetASRModel
from torch import Tensor

from espnet_ext.attention.batches import by_length, padded
from espnet_ext.attention.letter_ctc import LetterCtc
from espnet_ext.search.beam import BeamOptions, Hypothesis, beam_search
from espnet_ext.search.word_fusion import WordFusion

MIN_FRAMES = 7  # what ESPnet's convolutional subsampling needs


@torch.no_grad()
def recognize(
    model: ESPnetASRModel,
    utterances: Sequence[Tensor],
    options: BeamOptions,
    lm: WordFusion | None = None,
) -> list[list[Hypothesis]]:
    """The n-best list for each (T, D) matrix of features. `model` must be in eval mode."""
    device = next(model.parameters()).device
    options = options if model.ctc else replace(options, ctc_weight=0.0)
    speller = model.ctc.tokenizer.speller if isinstance(model.ctc, LetterCtc) else None
    results = [[Hypothesis([], 0.0, [])] for _ in utterances]
    for batch in by_length([len(each) for each in utterances], device, MIN_FRAMES):
        # ESPnet's own encoders let padding reach the last frames, so they get none.
        is_exact = getattr(model.encoder, "is_exact_under_padding", False)
        if is_exact:
            memory, lengths = encode(model, *padded([utterances[i] for i in batch], device))
        else:
            alone = [encode(model, *padded([utterances[i]], device))[0][0] for i in batch]
            memory, lengths = padded(alone, device)
        log_probs = model.ctc.log_softmax(memory) if options.ctc_weight else None
        longest = lengths.clamp(max=getattr(model.decoder, "max_tokens", memory.shape[1]))
        found = beam_search(
            model.decoder, memory, lengths, model.eos, options, log_probs, longest, lm, speller
        )
        for index, hypotheses in zip(batch, found, strict=True):
            results[index] = hypotheses
    return results


def encode(model: ESPnetASRModel, frames: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    memory, lengths = model.encode(frames, lengths)
    memory = memory[0] if isinstance(memory, tuple) else memory  # with intermediate CTC
    return memory, lengths.to(memory.device)
