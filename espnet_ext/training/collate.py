"""Padding examples into a batch.

ESPnet's own collate module imports g2p_en, which takes seconds and tries to download data.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence


def collate(
    examples: Sequence[tuple[str, dict[str, np.ndarray]]],
) -> tuple[list[str], dict[str, torch.Tensor]]:
    """Pad each input with zeros along its first axis, and add `<name>_lengths`."""
    batch = {}
    for name in examples[0][1]:
        tensors = [torch.from_numpy(inputs[name]) for _, inputs in examples]
        batch[name] = pad_sequence(tensors, batch_first=True)
        batch[f"{name}_lengths"] = torch.tensor([len(tensor) for tensor in tensors])
    return [key for key, _ in examples], batch
