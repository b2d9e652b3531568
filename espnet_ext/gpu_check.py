"""Whether torch can compute on this machine's GPU, and if not, which build of torch can."""

import os
import platform
import shlex
import sys
import warnings

import torch

from espnet_ext.errors import InputError
from espnet_ext.nvidia_driver import Driver, Gpu, Version, read_driver

# The builds that torch's makers publish of this release, for Linux on x86-64: each one's CUDA,
# and the compute capabilities that it has code for. torch.cuda lists them too.
TORCH_RELEASE = "2.14.1"
BUILDS = {
    (12, 6): [(5, 0), (6, 0), (7, 0), (7, 5), (8, 0), (8, 6), (9, 0)],
    (13, 0): [(7, 5), (8, 0), (8, 6), (9, 0), (10, 0), (12, 0)],
}


def require_usable_gpu() -> None:
    """Raise an InputError with the cause and the remedy, unless torch can compute on the GPU."""
    try:
        with warnings.catch_warnings(action="ignore"):  # our message says the same
            _compute_on_gpu()
    except (RuntimeError, AssertionError) as error:  # a CPU build raises the latter
        explanation = _explain(read_driver(), str(error).strip().partition("\n")[0])
        raise InputError(f"torch cannot use a GPU on {platform.node()}: {explanation}") from None


def _compute_on_gpu() -> None:
    """torch.cuda.is_available() is true even for a GPU that the build has no code for."""
    torch.ones(2, device="cuda").sum().item()


def _explain(driver: Driver | None, torchs_error: str) -> str:
    if driver is None:
        return "no NVIDIA driver is installed. Run on a machine with a GPU, or use the CPU"
    if driver.error:
        return f"the NVIDIA driver does not start ({driver.error}). Check it with nvidia-smi"
    if not driver.gpus:
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        setting = "" if visible is None else f" with CUDA_VISIBLE_DEVICES='{visible}'"
        return f"the NVIDIA driver finds none{setting}. On a cluster, the job must ask for a GPU"
    if misfit := _why_the_build_does_not_fit(driver):
        return f"{misfit}. {_remedy(driver)}"
    return torchs_error  # such as a GPU that another program has filled


def _why_the_build_does_not_fit(driver: Driver) -> str | None:
    if torch.version.cuda is None:
        return f"torch {torch.__version__} is built without CUDA"
    build = f"torch is built for CUDA {torch.version.cuda}"
    # A driver runs every build of its own major version of CUDA, and of earlier ones.
    if int(torch.version.cuda.partition(".")[0]) > driver.cuda[0]:
        return f"{build}, but the NVIDIA driver supports only CUDA {_dotted(driver.cuda)}"
    for gpu in driver.gpus:
        if not _has_code_for(gpu, _installed_capabilities()):
            capability = _dotted(gpu.capability)
            return f"{build}, with no code for the {gpu.name} (compute capability {capability})"
    return None


def _remedy(driver: Driver) -> str:
    for_gpus = [
        cuda
        for cuda, capabilities in BUILDS.items()
        if all(_has_code_for(gpu, capabilities) for gpu in driver.gpus)
    ]
    if not for_gpus:
        names = " and the ".join(sorted({gpu.name for gpu in driver.gpus}))
        return f"No build of torch {TORCH_RELEASE} supports the {names}. Use another GPU or the CPU"
    # The newest that the driver knows, or else the one that asks least of it.
    cuda = max((each for each in for_gpus if each <= driver.cuda), default=min(for_gpus))
    if cuda[0] > driver.cuda[0]:
        return f"Update the driver to one for CUDA {_dotted(max(for_gpus))}, or use the CPU"
    return f"Install the build for CUDA {_dotted(cuda)}:\n  {_install_command(cuda)}"


def _install_command(cuda: Version) -> str:
    build = f"cu{cuda[0]}{cuda[1]}"
    # Without the build in the version, pip would take the installed one as good enough.
    package = f"torch=={TORCH_RELEASE}+{build}"
    index = f"https://download.pytorch.org/whl/{build}"
    return shlex.join([sys.executable, "-m", "pip", "install", package, "--index-url", index])


def _installed_capabilities() -> list[Version]:
    # torch.cuda.get_arch_list() is empty while torch cannot use the GPU.
    names = (torch._C._cuda_getArchFlags() or "").split()  # such as sm_86 and sm_90a
    return [divmod(int(name.partition("_")[2].rstrip("af")), 10) for name in names]


def _has_code_for(gpu: Gpu, capabilities: list[Version]) -> bool:
    """Code for 8.0 also runs on 8.6, but on neither 7.5 nor 9.0."""
    return any(each[0] == gpu.capability[0] and each <= gpu.capability for each in capabilities)


def _dotted(version: Version) -> str:
    return f"{version[0]}.{version[1]}"
