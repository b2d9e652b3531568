import subprocess
import sys
import urllib.request

import click

from espnet_ext.errors import InputError
from espnet_ext.lfmmi.engines.k2_wheel import pick_wheel, wheel_page


@click.command()
@click.option("--cpu", is_flag=True, help="Take the CPU build even if torch is built for CUDA.")
@click.option("--page", metavar="URL", help="A mirror of k2's list of wheels.")
@click.option("--dry-run", is_flag=True, help="Print the wheel's address, and install nothing.")
def command(cpu: bool, page: str | None, dry_run: bool) -> None:
    """Install the wheel that k2's makers built for the installed torch.

    The k2 that `pip install k2` finds is old, and would replace torch with version 1.13.
    """
    import torch

    # torch's build decides, not this machine: a cluster's login node has no GPU.
    cuda = None if cpu else torch.version.cuda
    page = page or wheel_page(cuda)
    try:
        with urllib.request.urlopen(page, timeout=60) as response:
            html = response.read().decode()
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read k2's list of wheels at {page}: {error}") from None
    wheel = pick_wheel(page, html, torch.__version__, cuda)
    click.echo(wheel)
    # Without its dependencies, so that torch stays as it is; graphviz is the only other one.
    install = [sys.executable, "-m", "pip", "install", "--no-deps", wheel, "graphviz"]
    if not dry_run and subprocess.run(install, check=False).returncode:
        raise InputError(f"pip could not install {wheel}")
