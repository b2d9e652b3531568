import importlib
import importlib.metadata
import importlib.util
import os
import platform

import click

from espnet_ext import __version__
from espnet_ext.errors import InputError
from espnet_ext.nvidia_driver import has_nvidia_gpu

_PACKAGES = {
    "espnet": "espnet2.train.trainer",
    "torch": "torch",
    "torchaudio": "torchaudio",
    "numba": "numba",
    "lhotse": "lhotse",
    "kaldifst": "kaldifst",
    "kaldilm": "kaldilm",
    "omniio": "omniio.kaldi",
    "soundfile": "soundfile",
    "jiwer": "jiwer",
}


@click.command()
def command() -> None:
    """Show versions and devices, and run a tiny forward and backward pass on each engine."""
    click.echo(f"espnet_ext {__version__} on Python {platform.python_version()}")
    broken = []
    for package, module in _PACKAGES.items():
        try:
            importlib.import_module(module)
            click.echo(f"{package} {importlib.metadata.version(package)}")
        except (ImportError, OSError) as error:
            broken.append(f"{package} does not import: {error}")
    if broken:
        raise InputError("\n".join([*broken, "Remove .venv, and run the recipe again"]))
    click.echo(f"{os.cpu_count()} CPU cores")
    _check_engines("cpu")
    _check_gpus()


def _check_gpus() -> None:
    import torch

    from espnet_ext.gpu_check import require_usable_gpu

    if not (has_nvidia_gpu() or torch.cuda.is_available()):
        click.echo("GPUs: none")
        return
    require_usable_gpu()
    names = [torch.cuda.get_device_name(index) for index in range(torch.cuda.device_count())]
    click.echo(f"GPUs: {', '.join(names)}; torch is built for CUDA {torch.version.cuda}")
    _check_engines("cuda")


def _check_engines(device: str) -> None:
    from espnet_ext.lfmmi.engines import ENGINES
    from espnet_ext.lfmmi.self_test import check_engine

    for engine in ENGINES:
        if engine != "k2" or importlib.util.find_spec("k2"):
            check_engine(engine, device)
            click.echo(f"engine {engine} on {device}: ok")
        elif device == "cpu":
            click.echo("engine k2: not installed; `espnet-ext install-k2` adds it")
