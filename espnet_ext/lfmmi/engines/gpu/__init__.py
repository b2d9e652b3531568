"""The native engine's Triton kernels. Each walks through all frames in one launch."""

from espnet_ext.lfmmi.engines.gpu.log_domain import run_log_domain
from espnet_ext.lfmmi.engines.gpu.scaled import run_scaled

__all__ = ["run_log_domain", "run_scaled"]
