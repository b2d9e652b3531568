"""A few frames that stand for the silence with which Whisper pads every utterance to 30 s.

Simply left out, that silence is missed: on short utterances the decoder never stops. But its frames
are nearly alike, so a few of them, spread over the rest of the 30 s, can stand for all if attention
counts each as often as the frames that it replaces.
"""

import torch
from torch import Tensor

SPREAD_FRAMES = 8  # they follow the silence just after the speech, which is kept as it is


def positions(lengths: Tensor, window: int) -> Tensor:
    """(B,) lengths that count the added frames -> (B, T): each frame's place in the `window`."""
    times, first = _times(lengths)
    spread = first + (times - first + 0.5) * _spacing(lengths, window)
    # Slowed down for training, an utterance may pass the window's end.
    return times.where(times < first, spread.long()).clamp(max=window - 1)


def log_counts(lengths: Tensor, window: int) -> Tensor:
    """(B, T), to add to attention's scores: how many frames each stands for. Past the end, none."""
    times, first = _times(lengths)
    counts = torch.where(times < first, 1.0, _spacing(lengths, window))
    return counts.where(times < lengths[:, None], 0.0).log()


def _times(lengths: Tensor) -> tuple[Tensor, Tensor]:
    return torch.arange(int(lengths.max()), device=lengths.device), lengths[:, None] - SPREAD_FRAMES


def _spacing(lengths: Tensor, window: int) -> Tensor:
    return (window - (lengths[:, None] - SPREAD_FRAMES)).clamp(min=0) / SPREAD_FRAMES
