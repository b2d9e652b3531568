"""The times and probabilities of the words that untrained Whisper wrote.

Some heads of its decoder attend to the frames in which the next token is said.
"""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from espnet_ext.data.time_marks import Span
from espnet_ext.scoring.confidence import CuedWord, log_odds
from espnet_ext.search.ctc_alignment import align_ctc

_FRAMES_PER_SECOND = 50


def cued_words(
    model: Any, tokenizer: Any, memory: Tensor, tokens: list[int], seconds: float
) -> list[CuedWord]:
    """`tokens` are a row that `generate` gave for the (1500, D) `memory`, with the prompt."""
    end_of_text = tokenizer.eos_token_id  # all later tokens are special ones too
    text = [token for token in tokens if token < end_of_text]
    if not text:
        return []
    prompt = tokens[: tokens.index(text[0])]
    frames = max(round(seconds * _FRAMES_PER_SECOND), 1)
    logits, attention = _logits_and_attention(model, memory, prompt + text, frames)
    # Row n is where the decoder chose token n of the text. The last chose the end.
    chosen = torch.tensor([*text, end_of_text], device=logits.device)[:, None]
    logits = logits[len(prompt) - 1 :, : end_of_text + 1]
    probabilities = logits.float().softmax(1).gather(1, chosen)[:, 0].cpu().numpy()
    times = _token_starts(attention[:, len(prompt) - 2 :])[1:] * seconds
    starts = [n for n, token in enumerate(text) if not n or tokenizer.decode(token)[:1].isspace()]
    words = []
    for first, end in itertools.pairwise([*starts, len(text)]):
        own = probabilities[first:end]
        cues = {
            "weakest_token": log_odds(float(own.min())),
            "next_token": log_odds(float(probabilities[end])),
        }
        for word in tokenizer.decode(text[first:end]).split():
            words.append(CuedWord(Span(word, times[first], times[end], float(own.prod())), cues))
    return words


def _logits_and_attention(
    model: Any, memory: Tensor, tokens: list[int], frames: int
) -> tuple[Tensor, Tensor]:
    """(L, V), and (heads, L, frames). The fast attention kernel does not return its weights."""
    layers, queries = model.model.decoder.layers, []
    hooks = [
        layer.encoder_attn.q_proj.register_forward_hook(lambda *call: queries.append(call[2][0]))
        for layer in layers
    ]
    inputs = torch.tensor([tokens], device=memory.device)
    logits = model(encoder_outputs=(memory[None],), decoder_input_ids=inputs).logits[0]
    for hook in hooks:
        hook.remove()
    weights = []
    for number, head in _alignment_heads(model):
        attention = layers[number].encoder_attn
        own = slice(head * attention.head_dim, (head + 1) * attention.head_dim)
        keys = attention.k_proj(memory[:frames])[:, own]
        weights.append((queries[number][:, own] @ keys.T * attention.scaling).float().softmax(1))
    return logits, torch.stack(weights)


def _alignment_heads(model: Any) -> Sequence[Sequence[int]]:
    """(layer, head) pairs: those that the model names, or else all of the upper layers'."""
    layers, heads = model.config.decoder_layers, model.config.decoder_attention_heads
    named = getattr(model.generation_config, "alignment_heads", None)
    return named or list(itertools.product(range(layers // 2, layers), range(heads)))


def _token_starts(attention: Tensor) -> np.ndarray:
    """(heads, L, T) -> (L,) shares of the audio. Each frame goes to one token, in their order."""
    spread, mean = torch.std_mean(attention, 1, keepdim=True)
    scores = ((attention - mean) / (spread + 1e-8)).mean(0).T.cpu().numpy()
    frames, count = scores.shape
    without_blank = np.pad(scores, ((0, 0), (1, 0)), constant_values=-np.inf)
    places = align_ctc(without_blank, list(range(1, count + 1)))
    return np.arange(count) / count if places is None else places[:, 0] / frames
