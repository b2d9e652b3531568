"""How much of the machine's matrix-product rate a piece of training reaches."""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode, addmm_flop

from benchmarks.measure import measure
from espnet_ext.nets.products import wide_products

_SIZE = 2048


@cache
def machine_rate() -> float:
    """Floating-point operations a second in a large float32 product, with the faster library."""
    matrix = torch.randn(_SIZE, _SIZE)
    with wide_products():
        return 2 * _SIZE**3 / measure(lambda: matrix @ matrix).seconds


def share_of_rate(work: Callable[[], object], seconds: float) -> str:
    """`work` runs once more, to count its products."""
    uncounted = {
        torch.ops.aten.addmm_: addmm_flop.__wrapped__,  # type: ignore[attr-defined]
        torch.ops.aten.mkldnn_rnn_layer: _lstm,
        torch.ops.aten.mkldnn_rnn_layer_backward: lambda *shapes, **_: 2 * _lstm(*shapes),
    }
    with FlopCounterMode(display=False, custom_mapping=uncounted) as counter:
        work()
    share = counter.get_total_flops() / seconds / machine_rate()
    return f"{share:.0%} of {machine_rate() / 1e9:.0f} GFLOPS"


def _lstm(
    inputs: torch.Size, of_input: torch.Size, of_state: torch.Size, *_: Any, **__: Any
) -> int:
    return 2 * inputs[:2].numel() * (of_input.numel() + of_state.numel())
