"""Pretrained Transformers compute in bfloat16 where that is faster."""

import torch


def fastest_dtype(device: str) -> torch.dtype:
    """bfloat16 where the hardware multiplies it. Elsewhere it is emulated, and slower."""
    if device == "cpu":
        is_native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    else:
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if is_native else torch.float32


def mixed_precision(device: str) -> torch.autocast:
    return torch.autocast(device, torch.bfloat16, enabled=fastest_dtype(device) == torch.bfloat16)
