"""The best path of given tokens through CTC's output."""

import math

import numpy as np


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
