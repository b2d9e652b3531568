import contextlib
import importlib
import importlib.metadata
import importlib.util
import os
import platform

import click

from espnet_ext import __version__
from espnet_ext.errors import InputError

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
            with contextlib.redirect_stdout(None):  # ESPnet prints a notice
                importlib.import_module(module)
            click.echo(f"{package} {importlib.metadata.version(package)}")
        except (ImportError, OSError) as error:
            broken.append(f"{package} does not import: {error}")
    if broken:
        raise InputError("\n".join([*broken, "Remove .venv, and run the recipe again"]))
    _check_engines()


def _check_engines() -> None:
    import torch

    from espnet_ext.lfmmi.engines import ENGINES
    from espnet_ext.lfmmi.self_test import check_engine

    gpus = [torch.cuda.get_device_name(index) for index in range(torch.cuda.device_count())]
    click.echo(f"{os.cpu_count()} CPU cores; GPUs: {', '.join(gpus) or 'none'}")
    for engine in ENGINES:
        if engine == "k2" and not importlib.util.find_spec("k2"):
            click.echo("engine k2: not installed; `espnet-ext install-k2` adds it")
            continue
        for device in ("cpu", "cuda") if gpus else ("cpu",):
            check_engine(engine, device)
            click.echo(f"engine {engine} on {device}: ok")
